// An origin for everyday tools, over HTTP/1.1 and HTTP/2: an echo, git repositories, an npm registry and a WebSocket.
// It serves the working directory, and prints each request as it arrived.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { listen, tls } from './serve.js';

async function echo(request, response) {
  response.end(await buffer(request));
}

/** Git's own CGI program does the work. */
async function git(request, response, url) {
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: process.cwd(),
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'agent',
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      GIT_PROTOCOL: request.headers['git-protocol'],
    },
  });
  request.pipe(backend.stdin);
  const output = await buffer(backend.stdout);
  const blank = output.indexOf('\r\n\r\n');
  const fields = output.toString('latin1', 0, blank).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(fields.map((field) => field.split(': ')));
  response.writeHead(parseInt(Status), headers).end(output.subarray(blank + 4));
}

const tarball = () => readFileSync('acme-greeting-1.0.0.tgz');

function packument(request, response, url) {
  const dist = {
    tarball: `${url.origin}/greeting.tgz`,
    integrity: `sha512-${createHash('sha512').update(tarball()).digest('base64')}`,
  };
  const [name, version] = ['@acme/greeting', '1.0.0'];
  response.setHeader('content-type', 'application/json');
  response.end(
    JSON.stringify({ name, 'dist-tags': { latest: version }, versions: { [version]: { name, version, dist } } }),
  );
}

const routes = {
  echo,
  'project.git': git,
  '@acme%2fgreeting': packument,
  'greeting.tgz': (request, response) => response.end(tarball()),
};

const server = createSecureServer({ ...tls(), allowHTTP1: true }, (request, response) => {
  console.log(`request ${request.method} ${request.url}`);
  const url = new URL(request.url, `https://${request.authority ?? request.headers.host}`);
  const route = routes[url.pathname.split('/')[1]];
  return route ? route(request, response, url) : response.writeHead(404).end();
});

new WebSocketServer({ server, perMessageDeflate: true }).on('connection', (socket) => {
  socket.send('welcome');
  socket.on('message', (data, binary) => socket.send(data, { binary }));
  socket.on('close', (code, reason) => console.log(`closed ${code} ${reason}`));
});

listen(server);
