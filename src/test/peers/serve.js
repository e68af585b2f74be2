// What the servers share. A test reads a server's standard output, one event a line.
import { readFileSync } from 'node:fs';

export const tls = () => ({ key: readFileSync(process.env.TLS_KEY), cert: readFileSync(process.env.TLS_CERT) });

export function listen(server) {
  server.listen(0, '127.0.0.1', () => console.log(`listening ${server.address().port}`));
}
