// Makes three calls on one connection, and stays connected until it is stopped.
import { credentials, makeGenericClientConstructor, Metadata, status } from '@grpc/grpc-js';
import { service } from './grpc-service.js';

const Chat = makeGenericClientConstructor(service, 'Chat');
const chat = new Chat(process.argv[2], credentials.createSsl());
const next = (call, event) => new Promise((resolve) => call.once(event, resolve));

/** Each message waits for the answer to the one before, so a relay that buffers either way would stall. */
async function talk(name, messages, finish) {
  const call = chat.talk(Metadata.fromHttp2Headers({ name }));
  // The status reports the same failure.
  call.on('error', () => {});
  const ended = next(call, 'status');
  for (const message of messages) {
    call.write(message);
    console.log(`heard ${await Promise.race([next(call, 'data'), ended.then(({ details }) => details)])}`);
  }
  finish(call.resume());
  const { code, details, metadata } = await ended;
  console.log(`status ${status[code]} (${details}) count=${metadata.get('count')}`);
}

await talk('cancelled', ['wait'], (call) => call.cancel());
await talk('refused', [], () => {});
await talk('whole', ['one', 'two'], (call) => call.end());
console.log('done');
process.stdin.resume();
