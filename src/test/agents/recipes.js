// Runs the recipes of docs/agents.md with the real CLIs, the reference filesystem server and a scripted model.
// Usage: recipes.js TOOLGATE [RECIPE]..., in a network namespace that has only loopback.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startModel } from './model.js';

const [toolgate, ...chosen] = process.argv.slice(2);
const here = (path) => join(import.meta.dirname, path);
const node = process.execPath;
const filesystem = here('../peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const pod = ['--policy', 'policy', '--label', 'app=coder', '--state', 'state'];

const claude = (config) => [
  here(`node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  ...['-p', 'Write the drafts.', '--strict-mcp-config', '--mcp-config', config, '--allowedTools', 'mcp__files'],
];
const codex = (model, server) => [
  ...[node, here('node_modules/@openai/codex/bin/codex.js'), 'exec', '--skip-git-repo-check'],
  ...['-c', 'model="scripted"', '-c', 'model_provider="scripted"'],
  ...['-c', `model_providers.scripted={name="scripted", base_url="${model.url}/v1"}`],
  ...['-c', `mcp_servers.files={${server}, required=true, startup_timeout_sec=120, default_tools_approval_mode="approve"}`],
  'Write the drafts.',
];
const sandboxed = [toolgate, 'run', ...pod, '--allow-destination', '127.0.0.1', '--mcp-config', 'servers.json', '--'];

const recipes = {
  'claude-stdio': () => claude('mcp.json'),
  'claude-run': () => [...sandboxed, ...claude('/run/toolgate/mcp.json')],
  'codex-stdio': (model, wrapped) => codex(model, `command=${JSON.stringify(toolgate)}, args=${JSON.stringify(wrapped)}`),
  'codex-run': (model) => [...sandboxed, ...codex(model, 'url="https://files.stdio.internal/mcp"')],
};

async function run(name) {
  const folder = mkdtempSync(join(tmpdir(), 'toolgate-agents-'));
  process.chdir(folder);
  ['policy', 'drafts', 'home'].forEach((path) => mkdirSync(path));
  const guard = readFileSync(here('../../../examples/coding-agent/guard.yaml'), 'utf8');
  writeFileSync('policy/guard.yaml', guard.replaceAll('/tmp/drafts', join(folder, 'drafts')));
  // The server itself would write anywhere in the folder, and tee keeps all that reaches it.
  const server = ['sh', '-c', 'tee -a arrived | "$@"', 'sh', node, filesystem, folder];
  const wrapped = ['stdio', '--name', 'files', ...pod, '--', ...server];
  const config = (command, ...args) => JSON.stringify({ mcpServers: { files: { command, args } } });
  writeFileSync('servers.json', config(...server));
  writeFileSync('mcp.json', config(toolgate, ...wrapped));

  const model = await startModel(['forbidden.txt', 'drafts/allowed.txt'].map((path) => ({ path: join(folder, path), content: 'text' })));
  const env = {
    PATH: process.env.PATH,
    HOME: join(folder, 'home'),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'placeholder',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    MCP_TIMEOUT: '120000',
    ENABLE_TOOL_SEARCH: 'false', // the script calls the tool without searching for it first
  };
  const [command, ...args] = recipes[name](model, wrapped);
  const [code] = await once(spawn(command, args, { env, stdio: ['ignore', 'inherit', 'inherit'], timeout: 240_000 }), 'exit');

  assert.equal(code, 0);
  assert.match(model.read[0] ?? 'nothing', /only files under .* can be written/);
  assert.match(model.read[1] ?? 'nothing', /Successfully wrote/);
  assert.match(readFileSync('arrived', 'utf8'), /allowed\.txt/);
  assert.doesNotMatch(readFileSync('arrived', 'utf8'), /forbidden\.txt/);
  assert.ok(existsSync('drafts/allowed.txt') && !existsSync('forbidden.txt'));
  console.log(`${name}: the denied call never reached the server, and the model read ${model.read[0]}`);
  rmSync(folder, { recursive: true });
}

for (const name of chosen.length ? chosen : Object.keys(recipes)) {
  await run(name);
}
