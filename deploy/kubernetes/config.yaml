# Running instances take up a change to this by themselves.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mcpkeep
data:
  mcp.json: |
    {
      "mcpServers": {
        "hello": {"command": "/usr/local/share/mcpkeep/hello.sh", "inherit_env": ["HOME", "PATH"]}
      }
    }
