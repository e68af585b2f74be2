// A server for the MCP conformance suite, which fixes the names below. It prints the route of each request.
// Given the argument stdio, it speaks that instead of HTTP.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { localhostHostValidation, localhostOriginValidation } from '@modelcontextprotocol/node';
import {
  completable,
  createRequestStateCodec,
  inputRequired,
  inputResponse,
  McpServer,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { mcpHandler, reportProgress, says, text } from './mcp-http.js';
import { listen } from './serve.js';

const bytes = Buffer.from('any bytes will do').toString('base64');
const image = { type: 'image', mimeType: 'image/png', data: bytes };
const audio = { type: 'audio', mimeType: 'audio/wav', data: bytes };
const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'embedded' } });
const states = createRequestStateCodec({ key: randomBytes(32) });

const form = (field, type = 'string') =>
  inputRequired.elicit({
    message: `Enter ${field}`,
    requestedSchema: { type: 'object', properties: { [field]: { type } }, required: [field] },
  });
const sample = inputRequired.createMessage({ messages: [{ role: 'user', content: text('Say hello') }], maxTokens: 10 });
const roots = inputRequired.listRoots();

/** A handler that asks until every question has an answer, and then repeats the answers. */
const asks =
  (inputRequests, { stateful = false, reply = says } = {}) =>
  async ({ mcpReq }) =>
    Object.keys(inputRequests).every((key) => inputResponse(mcpReq.inputResponses, key).kind !== 'missing')
      ? reply(`${mcpReq.requestState() ?? ''} ${JSON.stringify(mcpReq.inputResponses)}`)
      : inputRequired({ inputRequests, ...(stateful && { requestState: await states.mint('state-ok') }) });

const inSteps = (report) => async (context) => {
  for (const percent of [0, 50, 100]) {
    await report(context, percent);
    await pause(20);
  }
  return says('done');
};

const tools = {
  test_simple_text: () => says('plain'),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [audio] }),
  test_embedded_resource: () => ({ content: [embedded('test://embedded')] }),
  test_multiple_content_types: () => ({ content: [text('mixed'), image, embedded('test://embedded')] }),
  test_error_handling: () => ({ ...says('failed on purpose'), isError: true }),
  test_tool_with_logging: inSteps((context, percent) => context.mcpReq.log('info', `${percent}%`)),
  test_tool_with_progress: inSteps((context, percent) => reportProgress(context, percent, 100)),
  test_sampling: asks({ sample }),
  test_elicitation: asks({ user: form('username') }),
  test_missing_capability: asks({ sample }),
  test_streaming_elicitation: asks({ user: form('name') }),
  test_logging_tool: inSteps((context, percent) => context.mcpReq.log('info', `${percent}%`)),
  test_input_required_result_elicitation: asks({ user_name: form('name') }),
  test_input_required_result_sampling: asks({ capital_question: sample }),
  test_input_required_result_list_roots: asks({ client_roots: roots }),
  test_input_required_result_capabilities: asks({ sample }),
  test_input_required_result_request_state: asks({ confirm: form('ok', 'boolean') }, { stateful: true }),
  test_input_required_result_tampered_state: asks({ confirm: form('ok', 'boolean') }, { stateful: true }),
  test_input_required_result_multiple_inputs: asks(
    { user_name: form('name'), greeting: sample, client_roots: roots },
    { stateful: true },
  ),
};

const prompt = (...contents) => ({ messages: contents.map((content) => ({ role: 'user', content })) });

const prompts = {
  test_simple_prompt: () => prompt(text('plain')),
  test_prompt_with_image: () => prompt(image, text('Describe it')),
  test_input_required_result_prompt: asks({ user_context: form('context') }, { reply: (all) => prompt(text(all)) }),
};

function newServer() {
  const server = new McpServer(
    { name: 'conformance', version: '1' },
    { capabilities: { logging: {}, resources: { subscribe: true } }, requestState: { verify: states.verify } },
  );
  for (const [name, handler] of Object.entries(tools)) {
    server.registerTool(name, { description: name }, handler);
  }
  server.registerTool(
    'test_mirrored_argument',
    {
      description: 'Has an argument in a header',
      inputSchema: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
    },
    ({ region }) => says(region),
  );

  for (const [name, handler] of Object.entries(prompts)) {
    server.registerPrompt(name, { description: name }, handler);
  }
  const promptOf = (name, shape, content) =>
    server.registerPrompt(name, { description: name, argsSchema: z.object(shape) }, (given) => prompt(content(given)));
  promptOf('test_prompt_with_embedded_resource', { resourceUri: z.string() }, (given) => embedded(given.resourceUri));
  promptOf('test_prompt_with_arguments', { arg1: completable(z.string(), () => ['one']), arg2: z.string() }, (given) =>
    text(`${given.arg1} ${given.arg2}`),
  );

  const resource = (name, address, body) =>
    server.registerResource(name, address, { description: name }, (uri, variables) => ({
      contents: [{ uri: uri.href, ...body(variables) }],
    }));
  resource('text', 'test://static-text', () => ({ mimeType: 'text/plain', text: 'plain' }));
  resource('binary', 'test://static-binary', () => ({ mimeType: 'image/png', blob: bytes }));
  resource('template', new ResourceTemplate('test://template/{id}/data', {}), ({ id }) => ({ text: `item ${id}` }));
  server.server.setRequestHandler('resources/subscribe', () => ({}));
  server.server.setRequestHandler('resources/unsubscribe', () => ({}));
  return server;
}

function serveHttp() {
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const handle = mcpHandler(newServer);
  listen(
    createServer((request, response) => {
      console.log(`route ${request.headers['x-route'] ?? 'direct'}`);
      if (guards.every((passes) => passes(request, response))) {
        handle(request, response);
      }
    }),
  );
}

if (process.argv[2] === 'stdio') {
  serveStdio(newServer);
} else {
  serveHttp();
}
