import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { answer, converse } from './session.js';

const client = new Client({ name: 'agent', version: '1' }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, answer);
const transport = new StreamableHTTPClientTransport(new URL(process.argv[2]));
await converse(client, transport, (call, options) => client.callTool(call, undefined, options));
