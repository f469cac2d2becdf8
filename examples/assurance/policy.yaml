memory: 256M
timeout: 30s
trace: files
