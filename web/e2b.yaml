# E2B's routes, in the form of openapi.yaml, with only what the server needs to bind and check them.
# Its schemas let unknown fields pass, since newer SDKs add some.
paths:
  /sandboxes:
    post: {operationId: e2bCreate, x-roles: [operator], x-body: {$ref: "#/components/schemas/NewSandbox"}}
    get: {operationId: e2bList, x-roles: [operator], parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/order"}]}
  /sandboxes/{id}/connect:
    post: {operationId: e2bConnect, x-roles: [operator], x-body: {$ref: "#/components/schemas/Connect"}}
  /sandboxes/{id}/logs:
    get: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's logs; read /v1/runs/{id}/events"}
  /v2/sandboxes:
    post: {operationId: e2bCreate, x-roles: [operator], x-body: {$ref: "#/components/schemas/NewSandbox"}}
    get: {operationId: e2bList, x-roles: [operator], parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/order"}]}
  /v2/sandboxes/{id}/connect:
    post: {operationId: e2bConnect, x-roles: [operator], x-body: {$ref: "#/components/schemas/Connect"}}
  /v2/sandboxes/{id}/logs:
    get: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's logs; read /v1/runs/{id}/events"}
  /sandboxes/metrics:
    get: {operationId: e2bUnsupported, x-roles: [operator], summary: "the metrics of many sandboxes at once; ask for each"}
  /sandboxes/{id}:
    get: {operationId: e2bShow, x-roles: [operator]}
    delete: {operationId: e2bKill, x-roles: [operator]}
  /sandboxes/{id}/resume:
    post: {operationId: e2bConnect, x-roles: [operator], x-body: {$ref: "#/components/schemas/Connect"}}
  /sandboxes/{id}/timeout:
    post: {operationId: e2bTimeout, x-roles: [operator], x-body: {$ref: "#/components/schemas/Timeout"}}
  /sandboxes/{id}/refreshes:
    post: {operationId: e2bTimeout, x-roles: [operator], x-body: {$ref: "#/components/schemas/Refresh"}}
  /sandboxes/{id}/paused-retention:
    put: {operationId: e2bRetention, x-roles: [operator], x-body: {$ref: "#/components/schemas/Retention"}}
  /sandboxes/{id}/pause:
    post: {operationId: e2bPause, x-roles: [operator], x-body: {$ref: "#/components/schemas/Any"}}
  /sandboxes/{id}/metrics:
    get: {operationId: e2bMetrics, x-roles: [operator], parameters: [{$ref: "#/components/parameters/start"}, {$ref: "#/components/parameters/end"}]}
  /sandboxes/{id}/fork:
    post: {operationId: e2bUnsupported, x-roles: [operator], summary: "forks; create another sandbox"}
  /sandboxes/{id}/snapshots:
    post: {operationId: e2bUnsupported, x-roles: [operator], summary: "snapshots; save an image with `cloche run --save-image`"}
  /sandboxes/{id}/network:
    put: {operationId: e2bUnsupported, x-roles: [operator], summary: "changing a live sandbox's network; give the template `ask: true`, and approve hosts"}
  /snapshots:
    get: {operationId: e2bUnsupported, x-roles: [operator], summary: "snapshots; save an image with `cloche run --save-image`"}
  /templates/aliases/{name}:
    get: {operationId: e2bTemplate, x-roles: [operator]}
  /templates:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds; import an image with `cloche image`, and name it in PUT /v1/policies/{name}"}
  /v2/templates:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds; import an image with `cloche image`, and name it in PUT /v1/policies/{name}"}
  /v3/templates:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds; import an image with `cloche image`, and name it in PUT /v1/policies/{name}"}
  /default-templates:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds; import an image with `cloche image`, and name it in PUT /v1/policies/{name}"}
  /templates/{rest}:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds, tags and snapshots; import an image with `cloche image`, and name it in PUT /v1/policies/{name}", x-rest: true}
  /v2/templates/{rest}:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's template builds, tags and snapshots; import an image with `cloche image`, and name it in PUT /v1/policies/{name}", x-rest: true}
  /volumes:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "volumes; offer a template with `rw` or `home`"}
  /volumes/{rest}:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "volumes; offer a template with `rw` or `home`", x-rest: true}
  /secrets:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's secrets; offer a template with `secret`"}
  /secrets/{rest}:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's secrets; offer a template with `secret`", x-rest: true}
  /unstable/{rest}:
    any: {operationId: e2bUnsupported, x-roles: [operator], summary: "E2B's unstable routes", x-rest: true}
  /health:
    get: {operationId: e2bHealth, x-roles: [operator], x-inside: true}
  /files:
    get: {operationId: filesDownload, x-roles: [operator], x-inside: true, x-signed: true, parameters: [{$ref: "#/components/parameters/path"}, {$ref: "#/components/parameters/username"}]}
    post: {operationId: filesUpload, x-roles: [operator], x-inside: true, x-signed: true, x-upload: true, parameters: [{$ref: "#/components/parameters/path"}, {$ref: "#/components/parameters/username"}]}
  /process.Process/Start:
    post: {operationId: processStart, x-roles: [operator], x-connect: stream, x-largest-mib: 16, x-body: {$ref: "#/components/schemas/Start"}}
  /process.Process/Connect:
    post: {operationId: processConnect, x-roles: [operator], x-connect: stream, x-body: {$ref: "#/components/schemas/Selection"}}
  /process.Process/List:
    post: {operationId: processList, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Any"}}
  /process.Process/Update:
    post: {operationId: processUpdate, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Selection"}}
  /process.Process/SendInput:
    post: {operationId: processSendInput, x-roles: [operator], x-connect: unary, x-largest-mib: 16, x-body: {$ref: "#/components/schemas/Input"}}
  /process.Process/CloseStdin:
    post: {operationId: processCloseStdin, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Selection"}}
  /process.Process/SendSignal:
    post: {operationId: processSendSignal, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Signal"}}
  /process.Process/StreamInput:
    post: {operationId: processStreamInput, x-roles: [operator], x-connect: stream, x-upload: true, x-largest-mib: 16}
  /filesystem.Filesystem/Stat:
    post: {operationId: filesStat, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Path"}}
  /filesystem.Filesystem/MakeDir:
    post: {operationId: filesMakeDir, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Path"}}
  /filesystem.Filesystem/Move:
    post: {operationId: filesMove, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Move"}}
  /filesystem.Filesystem/Remove:
    post: {operationId: filesRemove, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Removal"}}
  /filesystem.Filesystem/ListDir:
    post: {operationId: filesListDir, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Path"}}
  /filesystem.Filesystem/WatchDir:
    post: {operationId: filesWatchDir, x-roles: [operator], x-connect: stream, x-body: {$ref: "#/components/schemas/Path"}}
  /filesystem.Filesystem/CreateWatcher:
    post: {operationId: filesCreateWatcher, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Path"}}
  /filesystem.Filesystem/GetWatcherEvents:
    post: {operationId: filesGetWatcherEvents, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Watcher"}}
  /filesystem.Filesystem/RemoveWatcher:
    post: {operationId: filesRemoveWatcher, x-roles: [operator], x-connect: unary, x-body: {$ref: "#/components/schemas/Watcher"}}
  /execute:
    post: {operationId: codeExecute, x-roles: [operator], x-inside: true, x-largest-mib: 16, x-body: {$ref: "#/components/schemas/Cell"}}
  /contexts:
    post: {operationId: codeCreateContext, x-roles: [operator], x-inside: true, x-body: {$ref: "#/components/schemas/Context"}}
    get: {operationId: codeListContexts, x-roles: [operator], x-inside: true}
  /contexts/{id}:
    delete: {operationId: codeRemoveContext, x-roles: [operator], x-inside: true}
  /contexts/{id}/restart:
    post: {operationId: codeRestart, x-roles: [operator], x-inside: true}
  # Any path, where E2b-Sandbox-Port names a port of the workload's own.
  /{any}:
    any: {operationId: e2bPort, x-roles: [operator], x-inside: true, x-upload: true}
components:
  parameters:
    limit: {name: limit, schema: {type: integer, minimum: 1, maximum: 1000}}
    order: {name: order, schema: {type: string, enum: [asc, desc]}}
    start: {name: start, schema: {type: integer, minimum: 0}}
    end: {name: end, schema: {type: integer, minimum: 0}}
    path: {name: path, schema: {$ref: "#/components/schemas/Place"}}
    username: {name: username, schema: {type: string, maxLength: 64}}
  schemas:
    Any: {type: object}
    Place: {type: string, maxLength: 4096}
    Seconds: {type: integer, minimum: 0, maximum: 2592000}
    Texts: {type: object, maxProperties: 1000, additionalProperties: {type: string, maxLength: 120000}}
    Hosts: {type: array, maxItems: 1000, items: {type: string}}
    NewSandbox:
      type: object
      required: [templateID]
      properties:
        templateID: {type: string, maxLength: 200}
        timeout: {$ref: "#/components/schemas/Seconds"}
        pausedRetentionSeconds: {$ref: "#/components/schemas/Seconds"}
        cpuCount: {type: integer, minimum: 1, maximum: 4096}
        memoryMB: {type: integer, minimum: 4, maximum: 1073741824}
        metadata: {$ref: "#/components/schemas/Texts"}
        envVars: {$ref: "#/components/schemas/Texts"}
        allow_internet_access: {type: boolean}
        network: {type: object, properties: {allowOut: {$ref: "#/components/schemas/Hosts"}, denyOut: {$ref: "#/components/schemas/Hosts"}}}
    Connect: {type: object, properties: {timeout: {$ref: "#/components/schemas/Seconds"}, memoryMB: {}, cpuCount: {}}}
    Timeout: {type: object, required: [timeout], properties: {timeout: {$ref: "#/components/schemas/Seconds"}}}
    Refresh: {type: object, additionalProperties: false, properties: {duration: {$ref: "#/components/schemas/Seconds"}}}
    Retention: {type: object, properties: {pausedRetentionSeconds: {$ref: "#/components/schemas/Seconds"}}}
    Selector: {type: object, minProperties: 1, additionalProperties: false, properties: {pid: {type: integer}, tag: {type: string}}}
    Terminal:
      type: object
      properties:
        size: {type: object, additionalProperties: {type: integer, minimum: 0, maximum: 65535}}
    Start:
      type: object
      required: [process]
      properties:
        process:
          type: object
          required: [cmd]
          properties:
            cmd: {$ref: "#/components/schemas/Place"}
            args: {type: array, maxItems: 100000, items: {type: string}}
            envs: {$ref: "#/components/schemas/Texts"}
            cwd: {$ref: "#/components/schemas/Place"}
        pty: {$ref: "#/components/schemas/Terminal"}
        tag: {type: string, maxLength: 1000}
        stdin: {type: boolean}
    Selection: {type: object, required: [process], properties: {process: {$ref: "#/components/schemas/Selector"}, pty: {$ref: "#/components/schemas/Terminal"}}}
    Input:
      type: object
      required: [process]
      properties: {process: {$ref: "#/components/schemas/Selector"}, input: {type: object, additionalProperties: {type: string}}}
    Signal:
      type: object
      required: [process, signal]
      properties: {process: {$ref: "#/components/schemas/Selector"}, signal: {enum: [SIGNAL_SIGTERM, SIGNAL_SIGKILL, 15, 9]}}
    Path: {type: object, properties: {path: {$ref: "#/components/schemas/Place"}, depth: {type: integer, minimum: 0}}}
    Removal: {type: object, required: [path], properties: {path: {type: string, minLength: 1, maxLength: 4096}}}
    Move: {type: object, required: [source, destination], properties: {source: {$ref: "#/components/schemas/Place"}, destination: {$ref: "#/components/schemas/Place"}}}
    Watcher: {type: object, required: [watcherId], properties: {watcherId: {type: string}}}
    Cell:
      type: object
      required: [code]
      properties: {code: {type: string}, context_id: {type: string}, language: {type: string}, env_vars: {$ref: "#/components/schemas/Texts"}}
    Context: {type: object, properties: {language: {type: string}, cwd: {$ref: "#/components/schemas/Place"}}}
