// Runs the conformance suite against one server: over HTTP directly, and as a stdio server of `run --mcp-config`.
// Usage: stdio-conformance.js TOOLGATE VERSION. Exits with 1 if a check ends differently.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const [toolgate, version] = process.argv.slice(2);
const node = process.execPath;
const server = join(import.meta.dirname, 'conformance-server.js');
const suite = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const run = (command, args) => once(spawn(command, args, { stdio: ['ignore', 'ignore', 'inherit'] }), 'exit');
const runSuite = (port, results) =>
  run(node, [suite, 'server', '--url', `http://127.0.0.1:${port}/mcp`, '--requirements', version, '-o', results]);

/** Some checks speak only plain HTTP, and one needs a loopback host, so inside the sandbox the suite calls a relay. */
async function inside() {
  const relay = createServer((from, to) => {
    const { host, ...headers } = from.headers;
    const onward = request(`https://suite.stdio.internal${from.url}`, { method: from.method, headers }, (reply) => {
      to.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.pipe(to);
    });
    from.pipe(onward.on('error', () => to.destroy()));
    to.on('close', () => to.writableEnded || onward.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  await runSuite(relay.address().port, 'gateway');
}

function checks(results) {
  return readdirSync(results).flatMap((name) =>
    JSON.parse(readFileSync(join(results, name, 'checks.json'))).map((check) => ({
      outcome: `${name.replace(/^server-|-\d{4}-\d\d-\d\dT.*/g, '')} ${check.id} ${check.status}`,
      why: check.errorMessage ?? '',
    })),
  );
}

async function compare() {
  const folder = mkdtempSync(join(tmpdir(), 'toolgate-conformance-'));
  process.chdir(folder);
  mkdirSync('policy');
  writeFileSync(
    'policy/guard.yaml',
    `{apiVersion: toolgate.dev/v1alpha1, kind: GlobalToolGuard, metadata: {name: all},
      spec: {selector: {}, match: [{domains: [suite.stdio.internal]}]}}`,
  );
  writeFileSync('mcp.json', JSON.stringify({ mcpServers: { suite: { command: node, args: [server, 'stdio'] } } }));

  const alone = spawn(node, [server], { stdio: ['ignore', 'pipe', 'inherit'] });
  await runSuite(/listening (\d+)/.exec(await once(alone.stdout, 'data'))[1], 'direct');
  alone.kill();
  await run(toolgate, ['run', '--mcp-config', 'mcp.json', '--', node, import.meta.filename, 'inside', version]);

  const sides = { direct: checks('direct'), gateway: checks('gateway') };
  rmSync(folder, { recursive: true });
  const count = (side, outcome) => side.filter((check) => check.outcome === outcome).length;
  let same = true;
  for (const [name, side] of Object.entries(sides)) {
    const passed = side.filter((check) => check.outcome.endsWith('SUCCESS')).length;
    console.log(`${version} ${name}: ${passed} of ${side.length} checks passed`);
    same &&= passed > 0;
    for (const { outcome, why } of side) {
      if (count(sides.direct, outcome) !== count(sides.gateway, outcome)) {
        console.log(`  differs: ${outcome} ${why}`);
        same = false;
      }
    }
  }
  return same;
}

process.exit((await (toolgate === 'inside' ? inside().then(() => true) : compare())) ? 0 : 1);
