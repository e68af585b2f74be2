// Uses the reference servers of an mcpServers file with the TypeScript SDK, and prints what the agent sees.
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js';

async function connect(name) {
  const server = JSON.parse(readFileSync(process.argv[2])).mcpServers[name];
  const client = new Client({ name: 'agent', version: '1' }, { capabilities: { sampling: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled' } }));
  await client.connect(server.url ? new StreamableHTTPClientTransport(new URL(server.url)) : new StdioClientTransport(server));
  return client;
}

const [everything, files] = await Promise.all([connect('everything'), connect('files')]);
const call = async (client, name, args, options) => (await client.callTool({ name, arguments: args }, undefined, options)).content[0].text;

console.log(await call(everything, 'echo', { message: 'héllo' }));
console.log(await call(files, 'read_text_file', { path: 'notes.txt' }));
console.log('large', (await call(everything, 'echo', { message: 'x'.repeat(3_000_000) })).length);
console.log('sampling', (await call(everything, 'trigger-sampling-request', { prompt: 'hi' })).includes('sampled'));
const cancel = new AbortController();
const options = { signal: cancel.signal, onprogress: () => cancel.abort('after progress') };
await call(everything, 'trigger-long-running-operation', { duration: 1, steps: 10 }, options).catch((error) => console.log(error.message));
console.log(await call(files, 'write_file', { path: 'written.txt', content: '' }));
await Promise.all([everything.close(), files.close()]);
