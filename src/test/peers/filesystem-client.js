// Lists the tools, then reads each path named after the URL, in one session. It prints what the agent sees.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { showResult, showTools } from './session.js';

const [url, ...paths] = process.argv.slice(2);
const Transport = url.endsWith('/sse') ? SSEClientTransport : StreamableHTTPClientTransport;
const client = new Client({ name: 'agent', version: '1' });
await client.connect(new Transport(new URL(url)));
await showTools(client);
for (const path of paths) {
  showResult(await client.callTool({ name: 'read_text_file', arguments: { path } }));
}
await client.close();
