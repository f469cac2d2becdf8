# What `tools/list` answers. src/mcp/tools.c holds each call to its schema.
tools:
  - name: run_code
    title: Run code
    description: >-
      Run Python, JavaScript or bash in the sandbox, as a notebook cell. Variables, imports and the working folder last from call to
      call. The value of the last expression is returned, and matplotlib figures come back as images.
    inputSchema:
      type: object
      additionalProperties: false
      required: [code]
      properties:
        code: {type: string}
        language: {type: string, enum: [python, javascript, bash], default: python}
        timeout: {type: number, minimum: 0.1, maximum: 3600, default: 60, description: "Seconds. Then it is interrupted, and its state is kept."}
        sandbox_id: {type: string, maxLength: 64, description: "The sandbox that an earlier call named, to keep its files and state."}
  - name: run_command
    title: Run a command
    description: Run a shell command in the sandbox. Each call starts a new shell. It returns the end of stdout and stderr, and the exit code unless that is 0.
    inputSchema:
      type: object
      additionalProperties: false
      required: [command]
      properties:
        command: {type: string, maxLength: 120000}
        cwd: {type: string, maxLength: 4096}
        stdin: {type: string}
        timeout: {type: number, minimum: 0.1, maximum: 3600, default: 60, description: "Seconds. Then it is killed."}
        sandbox_id: {type: string, maxLength: 64, description: "The sandbox that an earlier call named, to keep its files and state."}
  - name: read_file
    title: Read a file
    description: Read a file of the sandbox, 64 KiB at a time. A PNG, JPEG, GIF or WebP file comes back as an image.
    annotations: {readOnlyHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        path: {type: string, minLength: 1, maxLength: 4096}
        offset: {type: integer, minimum: 0, maximum: 1099511627776, default: 0, description: In bytes.}
        encoding: {type: string, enum: [text, base64], default: text}
        sandbox_id: {type: string, maxLength: 64, description: "The sandbox that an earlier call named, to keep its files and state."}
  - name: write_file
    title: Write a file
    description: Create or replace a file of the sandbox, and the folders above it.
    annotations: {idempotentHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      required: [path, content]
      properties:
        path: {type: string, minLength: 1, maxLength: 4096}
        content: {type: string}
        encoding: {type: string, enum: [text, base64], default: text}
        sandbox_id: {type: string, maxLength: 64, description: "The sandbox that an earlier call named, to keep its files and state."}
  - name: list_files
    title: List files
    description: List a folder of the sandbox, with each file's size in bytes.
    annotations: {readOnlyHint: true}
    inputSchema:
      type: object
      additionalProperties: false
      properties:
        path: {type: string, maxLength: 4096, default: .}
        depth: {type: integer, minimum: 1, maximum: 200, default: 1}
        sandbox_id: {type: string, maxLength: 64, description: "The sandbox that an earlier call named, to keep its files and state."}
  - name: create_sandbox
    title: Create a sandbox
    description: Start one more sandbox, with nothing of the others', and return its sandbox_id. The other tools start one by themselves if they need it.
    annotations: {destructiveHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      properties:
        template: {type: string, maxLength: 64, default: base}
  - name: kill_sandbox
    title: End a sandbox
    description: End a sandbox and all that runs in it. Its files are lost, but for a workspace's changes.
    inputSchema:
      type: object
      additionalProperties: false
      required: [sandbox_id]
      properties:
        sandbox_id: {type: string, minLength: 1, maxLength: 64}
