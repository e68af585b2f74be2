// Calls delete_record with a short timeout. With "progress" each report starts that again; with "retry" it asks for
// none, and tries once more.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { showResult } from './session.js';

const [url, mode] = process.argv.slice(2);
const client = new Client({ name: 'agent', version: '1' });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));

let reports = 0;
const onprogress = () => ++reports === 3 && console.log('outlasted its timeout');
const call = (options) => client.callTool({ name: 'delete_record', arguments: {} }, undefined, options);
if (mode === 'progress') {
  showResult(await call({ timeout: 4000, resetTimeoutOnProgress: true, onprogress }));
} else {
  await call({ timeout: 2000 }).catch((error) => console.log(`error ${error.message}`));
  showResult(await call());
}
await client.close();
