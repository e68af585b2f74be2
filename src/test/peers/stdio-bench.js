// The round trip of a small call to the reference server, directly and through `toolgate stdio` with a guard and a log.
// Usage: stdio-bench.js TOOLGATE. The two take turns, so that both meet the same machine.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [WARM_UP, ROUNDS, CALLS] = [10, 10, 1000];
const server = [
  process.execPath,
  join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
  'stdio',
];
const folder = mkdtempSync(join(tmpdir(), 'toolgate-bench-'));
writeFileSync(
  join(folder, 'guard.yaml'),
  `{apiVersion: toolgate.dev/v1alpha1, kind: GlobalToolGuard, metadata: {name: echo},
    spec: {selector: {}, match: [{domains: [everything.stdio.internal]}],
           tools: [{require: [{expression: 'tool == "echo"', message: only echo}]}]}}`,
);
const flags = ['--name=everything', `--policy=${folder}/guard.yaml`, `--state=${folder}/state`];

async function connect([command, ...args]) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  return { client, micros: [] };
}

const sides = [await connect(server), await connect([process.argv[2], 'stdio', ...flags, '--', ...server])];
for (let round = 0; round < WARM_UP + ROUNDS; round++) {
  for (const { client, micros } of sides) {
    for (let call = 0; call < CALLS; call++) {
      const start = performance.now();
      const result = await client.callTool({ name: 'echo', arguments: { message: 'hello' } });
      micros.push((performance.now() - start) * 1000);
      if (result.content[0].text !== 'Echo: hello') {
        throw new Error(result.content[0].text);
      }
    }
  }
}
for (const [what, from, to] of [[`first ${CALLS} calls`, 0, CALLS], ['warm', WARM_UP * CALLS, Infinity]]) {
  const [direct, gated] = sides
    .map(({ micros }) => micros.slice(from, to).sort((a, b) => a - b))
    .map((sorted) => sorted[sorted.length >> 1]);
  console.log(`${what}: median ${direct.toFixed(0)} µs direct, ${gated.toFixed(0)} µs through stdio, ratio ${(gated / direct).toFixed(2)}`);
}
await Promise.all(sides.map(({ client }) => client.close()));
rmSync(folder, { recursive: true });
