# A model's API can be told to call an MCP server itself, and the gateway would never see those calls.
# This refuses such requests. A guard takes only JSON, so uploads and WebSockets to these hosts are refused too,
# and with them batches that are read from a file.
apiVersion: toolgate.dev/v1alpha1
kind: GlobalToolGuard
metadata: {name: no-hosted-mcp}
spec:
  selector: {}
  match:
    - domains: [api.anthropic.com, api.openai.com, "*.openai.azure.com", api.x.ai, api.groq.com,
                generativelanguage.googleapis.com]
  require:
    # Anthropic's Messages, alone and in a batch.
    - expression: '!has(body.mcp_servers)'
      message: the model may not call tools itself
    - expression: '!has(body.requests) || body.requests.all(r, !has(r.params) || !has(r.params.mcp_servers))'
      message: the model may not call tools itself
    # OpenAI's Responses and the APIs that follow it, and Gemini.
    - expression: >-
        !has(body.tools) || body.tools == null || body.tools.all(t,
          !(has(t.type) && t.type in ["mcp", "mcp_server"]) && !has(t.mcpServers) && !has(t.mcp_servers))
      message: the model may not call tools itself
    # A prompt that is stored at OpenAI can bring tools of its own.
    - expression: '!has(body.prompt) || type(body.prompt) != map'
      message: stored prompts are not allowed
