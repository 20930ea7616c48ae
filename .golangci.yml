version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [initClause]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-strings
        - name: receiver-naming
        - name: var-naming
    depguard:
      rules:
        interp:
          list-mode: strict
          files: ["**/interp/*.go", "!$test"]
          allow: [$gostd, github.com/go-gl/mathgl, golang.org/x/sys/cpu, github.com/driftless/driftless/internal/despawn, github.com/driftless/driftless/internal/prefetch, github.com/driftless/driftless/internal/written]
          deny:
            - {pkg: net, desc: interp knows no sockets}
        ecs:
          list-mode: strict
          files: ["**/ecs/*.go", "!$test"]
          allow: [$gostd, github.com/mlange-42/arche, github.com/driftless/driftless/internal/driver]
        components:
          list-mode: strict
          files: ["**/components/*.go", "!$test"]
          allow: [$gostd, github.com/go-gl/mathgl, github.com/driftless/driftless/interp, github.com/driftless/driftless/ecs]
        systems:
          list-mode: strict
          files: ["**/systems/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-gl/mathgl
            - github.com/mlange-42/arche
            - github.com/driftless/driftless/interp
            - github.com/driftless/driftless/ecs
            - github.com/driftless/driftless/components
            - github.com/driftless/driftless/internal/access
            - github.com/driftless/driftless/internal/despawn
            - github.com/driftless/driftless/internal/driver
            - github.com/driftless/driftless/internal/lifetime
            - github.com/driftless/driftless/internal/sparse
          deny:
            - {pkg: net, desc: a game with its own transport links no sockets}
        foundations:
          list-mode: strict
          files: ["**/internal/sparse/*.go", "**/internal/prefetch/*.go", "**/internal/despawn/*.go", "**/internal/driver/*.go", "**/internal/written/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/driftless/driftless/internal/sparse
        schema:
          list-mode: strict
          files: ["**/internal/schema/*.go", "!$test"]
          allow: [$gostd, github.com/go-gl/mathgl, github.com/mlange-42/arche]
        predict:
          list-mode: strict
          files: ["**/internal/predict/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-gl/mathgl
            - github.com/driftless/driftless/interp
            - github.com/driftless/driftless/internal/schema
            - github.com/driftless/driftless/internal/wire
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
        interest:
          list-mode: strict
          files: ["**/internal/interest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/driftless/driftless/internal/sparse
            - github.com/driftless/driftless/internal/prefetch
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
        send:
          list-mode: strict
          files: ["**/internal/send/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-gl/mathgl
            - github.com/driftless/driftless/interp
            - github.com/driftless/driftless/internal/despawn
            - github.com/driftless/driftless/internal/prefetch
            - github.com/driftless/driftless/internal/schema
            - github.com/driftless/driftless/internal/sparse
            - github.com/driftless/driftless/internal/timeline
            - github.com/driftless/driftless/internal/wire
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
            - {pkg: time, desc: ticks come in as arguments}
        authority:
          list-mode: strict
          files: ["**/internal/authority/*.go", "**/internal/timeline/*.go", "**/internal/lifetime/*.go", "**/internal/flow/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/driftless/driftless/interp
            - github.com/driftless/driftless/internal/timeline
            - github.com/driftless/driftless/internal/wire
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
        session:
          list-mode: strict
          files: ["**/internal/session/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/driftless/driftless/internal/wire
        datagram:
          list-mode: strict
          files: ["**/internal/datagram/*.go", "!$test"]
          allow: [encoding/binary, errors, math, slices]
        detour:
          list-mode: strict
          files: ["**/internal/detour/*.go", "!$test"]
          allow: [$gostd, github.com/driftless/driftless/internal/datagram, github.com/driftless/driftless/internal/ws]
        ws:
          list-mode: strict
          files: ["**/internal/ws/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/gorilla/websocket
        access:
          list-mode: strict
          files: ["**/internal/access/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-gl/mathgl
            - github.com/mlange-42/arche
            - github.com/driftless/driftless/components
            - github.com/driftless/driftless/ecs
            - github.com/driftless/driftless/interp
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
        replica:
          list-mode: strict
          files: ["**/internal/replica/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-gl/mathgl
            - github.com/driftless/driftless/components
            - github.com/driftless/driftless/ecs
            - github.com/driftless/driftless/interp
            - github.com/driftless/driftless/systems
            - github.com/driftless/driftless/internal/access
            - github.com/driftless/driftless/internal/authority
            - github.com/driftless/driftless/internal/interest
            - github.com/driftless/driftless/internal/restamp
            - golang.org/x/sys/cpu
            - github.com/driftless/driftless/internal/written
            - github.com/driftless/driftless/internal/schema
            - github.com/driftless/driftless/internal/send
            - github.com/driftless/driftless/internal/sparse
            - github.com/driftless/driftless/internal/timeline
            - github.com/driftless/driftless/internal/wire
          deny:
            - {pkg: net, desc: it knows no sockets}
            - {pkg: sync, desc: only the goroutine that steps the world uses it}
        netsync:
          files: ["**/netsync/*.go", "**/internal/wire/*.go", "**/internal/receive/*.go", "!$test"]
          deny:
            - {pkg: github.com/driftless/driftless/netsync/, desc: sub-packages import netsync and never the reverse}
            - {pkg: github.com/nats-io, desc: only netsync/mesh links NATS}
            - {pkg: github.com/prometheus, desc: only netsync/metrics links Prometheus}
            - {pkg: github.com/quic-go, desc: only netsync/webtransport links QUIC}
        internal:
          files: ["**/internal/**", "!**/cmd/**", "!**/examples/**", "!**/internal/loadsim/*.go", "!**/internal/loadsim/command/*.go", "!$test"]
          deny:
            - {pkg: github.com/driftless/driftless/netsync, desc: no part points back at Server or Peer}
        measure:
          list-mode: strict
          files: ["**/internal/loadsim/measure/*.go", "!$test"]
          allow: [$gostd, github.com/go-gl/mathgl, github.com/HdrHistogram/hdrhistogram-go]
        broker:
          files: ["**/netsync/**", "!$test"]
          deny:
            - {pkg: github.com/driftless/driftless/internal/broker, desc: the library links no NATS server}
            - {pkg: github.com/nats-io/nats-server, desc: the library links no NATS server}
        library:
          files: ["!**/cmd/**"]
          deny:
            - {pkg: github.com/driftless/driftless/cmd, desc: nothing imports the commands}
formatters:
  enable: [gofmt]
