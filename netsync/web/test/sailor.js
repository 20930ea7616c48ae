// The step functions of predict_rig_test.go, in JavaScript.

const SPEED = 5, JUMP_SPEED = 6, GRAVITY = 12, SHELL_SPEED = 30;
const DECKS = [["lift", 2, 2], ["ship", 12, 7]];

const yaw = (radians) => [0, 0, Math.sin(radians / 2), Math.cos(radians / 2)];

export function sailor(step, state, input) {
  const { body } = step;
  body.rotation = yaw(input.Aim);
  if (input.Fire) {
    state.Shots++;
    state.Luck = step.random();
    step.emit("bang", Uint8Array.of(state.Shots));
    const from = step.world(), velocity = from.toWorld([SHELL_SPEED, 0, 0]).map((part, i) => part - from.position[i]);
    step.spawn({ kind: "shell", position: from.position, velocity });
  }
  if (state.Grounded) body.velocity = [input.Move[0] * SPEED, input.Move[1] * SPEED, 0];
  if (input.Jump && state.Grounded) {
    state.Grounded = false;
    state.Jumps++;
    body.velocity[2] = JUMP_SPEED;
    step.board(0);
  }
  if (!state.Grounded) body.velocity[2] -= GRAVITY * step.seconds;
  for (let i = 0; i < 3; i++) body.position[i] += body.velocity[i] * step.seconds;
  if (!state.Grounded && body.velocity[2] < 0) land(step, state);
}

function land(step, state) {
  const { body } = step, stand = (height) => {
    state.Grounded = true;
    body.position[2] = height;
    body.velocity.fill(0);
  };
  for (const [kind, length, width] of DECKS) {
    for (const seen of step.all(kind)) {
      const [x, y, z] = seen.toLocal(step.world().position);
      if (Math.abs(x) < length && Math.abs(y) < width && z <= 0 && z > -0.5 && step.board(seen.id)) return stand(0);
    }
  }
  if (body.position[2] < -2) stand(-2);
}

export function hull({ body, seconds }, state, { Throttle, Rudder }) {
  state.Heading += Rudder * seconds;
  body.rotation = yaw(state.Heading);
  body.angularVelocity = [0, 0, Rudder];
  body.velocity = [Throttle * Math.cos(state.Heading), Throttle * Math.sin(state.Heading), 0];
  for (let i = 0; i < 3; i++) body.position[i] += body.velocity[i] * seconds;
}

/** Says where it sees each other entity when it fires. */
export function sniper(step, _, { Fire }) {
  if (Fire) for (const { id, position } of step.all()) step.emit(`${id}`, Float64Array.from(position));
}

export function drummer(step, state) {
  if (++state.Steps % 10 === 0) step.emit("beat");
}
