// A scripted model, in Anthropic's Messages API and OpenAI's Responses API. It makes the given calls of write_file one
// by one, and keeps what the agent tells it of each.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const isWriteFile = (tool) => tool.name?.endsWith('write_file');

function messages(request, calls) {
  const results = request.messages.flatMap(({ content }) => content).filter((part) => part.type === 'tool_result');
  const [tool, input] = [request.tools?.find(isWriteFile), calls[results.length]];
  const [block, delta, stop] =
    tool && input
      ? [
          { type: 'tool_use', id: `toolu_${results.length}`, name: tool.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
          'tool_use',
        ]
      : [{ type: 'text', text: '' }, { type: 'text_delta', text: 'done' }, 'end_turn'];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${results.length}`, type: 'message', role: 'assistant', model: request.model, content: [], usage };
  return {
    read: results.map((result) => JSON.stringify(result.content)),
    events: [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: stop }, usage },
      { type: 'message_stop' },
    ],
  };
}

function responses(request, calls) {
  const results = request.input.filter((item) => item.type === 'function_call_output');
  const tools = (request.tools ?? []).flatMap((tool) => tool.tools?.map((one) => ({ ...one, namespace: tool.name })) ?? tool);
  const [tool, input] = [tools.find(isWriteFile), calls[results.length]];
  const item =
    tool && input
      ? {
          type: 'function_call',
          call_id: `call_${results.length}`,
          name: tool.name,
          namespace: tool.namespace,
          arguments: JSON.stringify(input),
        }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] };
  const response = { id: `resp_${results.length}` };
  return {
    read: results.map((result) => JSON.stringify(result.output)),
    events: [
      { type: 'response.created', response },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response },
    ],
  };
}

export async function startModel(calls) {
  const model = { read: [] };
  const server = createServer(async (request, response) => {
    const api = { '/v1/messages': messages, '/v1/responses': responses }[request.url.replace(/\?.*/, '')];
    if (!api || request.method !== 'POST') {
      return response.writeHead(404).end();
    }
    const { read, events } = api(await json(request), calls);
    model.read = read.length > model.read.length ? read : model.read;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
