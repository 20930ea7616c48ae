// Package components holds what an entity carries so that it is drawn smoothly.
// All are plain values with no pointers, as arche needs, and their zero
// values are ready to use.
//
//   - An entity that another process simulates has an [InterpolationComponent]
//     and a [Transform], and a [Container] if the game wants its local pose.
//   - A passenger that the game moves itself has a [Container] and a
//     [Transform], and no InterpolationComponent.
//   - Anything with a Transform can be a container. [At] makes one.
//   - An entity whose poses are sent may have a [Velocity].
package components
