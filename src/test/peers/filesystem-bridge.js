// Puts the reference filesystem server, which speaks stdio, on loopback: Streamable HTTP at /mcp and the 2024 transport
// at /sse. It may read the whole working folder. Each call that reaches it is printed.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:https';
import { fileURLToPath } from 'node:url';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { listen, tls } from './serve.js';

const program = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'));
const sessions = new Map();

async function bridge(outer) {
  const inner = new StdioClientTransport({ command: process.execPath, args: [program, process.cwd()] });
  inner.onmessage = (message) => outer.send(message);
  outer.onmessage = (message) => {
    if (message.method === 'tools/call') {
      console.log(`arrived ${message.params.name} ${message.params.arguments.path}`);
    }
    inner.send(message);
  };
  await inner.start();
  await outer.start();
  return outer;
}

async function handle(request, response) {
  const url = new URL(request.url, 'https://localhost');
  if (url.pathname === '/sse') {
    const transport = new SSEServerTransport('/messages', response);
    sessions.set(transport.sessionId, transport);
    return bridge(transport);
  }
  if (url.pathname === '/messages') {
    return sessions.get(url.searchParams.get('sessionId')).handlePostMessage(request, response);
  }
  const transport =
    sessions.get(request.headers['mcp-session-id']) ??
    (await bridge(
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
      }),
    ));
  return transport.handleRequest(request, response);
}

listen(createServer(tls(), handle));
