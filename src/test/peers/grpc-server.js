// Answers each message in capitals and counts them in a trailer. It prints each call that is cancelled while open.
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { service } from './grpc-service.js';
import { tls } from './serve.js';

function talk(call) {
  const [name] = call.metadata.get('name');
  if (name === 'refused') {
    call.emit('error', { code: status.NOT_FOUND, details: 'no such room' });
    return;
  }
  // The call named "cancelled" is never ended here, so only a reset from the other side can close it.
  const trailers = new Metadata();
  let count = 0;
  call.on('data', (message) => {
    trailers.set('count', String(++count));
    call.write(message.toUpperCase());
  });
  if (name === 'cancelled') {
    call.on('cancelled', () => console.log(`cancelled after ${count}`));
  } else {
    call.on('end', () => call.end(trailers));
  }
}

const { key, cert } = tls();
const server = new Server();
server.addService(service, { talk });
server.bindAsync(
  '127.0.0.1:0',
  ServerCredentials.createSsl(null, [{ private_key: key, cert_chain: cert }]),
  (error, port) => {
    if (error) {
      throw error;
    }
    console.log(`listening ${port}`);
  },
);
