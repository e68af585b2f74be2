// Node's own WebSocket client: hears a greeting, has a large message echoed, and closes.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';

const socket = new WebSocket(process.argv[2]);
socket.binaryType = 'arraybuffer';
const next = async () => (await once(socket, 'message'))[0].data;

console.log(`heard ${await next()}`);
const sent = randomBytes(1 << 20);
socket.send(sent);
console.log(`echo ${sent.equals(Buffer.from(await next())) ? 'intact' : 'changed'}`);
socket.close(4000, 'bye');
console.log(`closed ${(await once(socket, 'close'))[0].code}`);
