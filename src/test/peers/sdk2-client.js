import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { answer, converse } from './session.js';

const client = new Client(
  { name: 'agent', version: '1' },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } },
);
client.setRequestHandler('elicitation/create', answer);
const transport = new StreamableHTTPClientTransport(new URL(process.argv[2]));
await converse(client, transport, (call, options) => client.callTool(call, options));
