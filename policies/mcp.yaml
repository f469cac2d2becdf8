# An MCP server on stdin and stdout: one folder, no network, and a home that is not kept.
# A client may start it in any folder, so name the workspace, or use --no-workspace.
# usage: cloche run --policy mcp --workspace DIR -- SERVER
changes: keep
# It runs for as long as its client does, with nobody watching.
memory: 2G
pids: 512
