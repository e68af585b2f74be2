// Polls the gateway, and shows the view that the fragment names.

import { Refusal, forgetToken, get, hasToken, useToken } from './api.js';
import { showAllowList } from './allowlist.js';
import * as approvals from './approvals.js';
import { draw } from './chart.js';
import * as decisions from './decisions.js';
import { byId, clock, count, el, fill, say } from './dom.js';
import { explain } from './explanation.js';
import * as policies from './policies.js';
import { current } from './route.js';
import * as tools from './tools.js';

const POLL_MS = 1000;
const VIEWS = new Map(Object.entries({ decisions, approvals, tools, policies }));
const main = document.querySelector('main');

let round = 0;
let timer;
let lastHeard;
let shownView;

const viewName = () => (VIEWS.has(current().view) ? current().view : 'decisions');

function navigate() {
  for (const name of VIEWS.keys()) byId(`${name}-view`).hidden = name !== viewName();
  for (const a of document.querySelectorAll('nav a')) a.ariaCurrent = a.hash === `#${viewName()}` ? 'page' : null;
  if (viewName() !== shownView) scrollTo(0, 0);
  shownView = viewName();
  VIEWS.get(shownView).showFilters?.(current().query);
  if (lastHeard) showSheets();
  poll();
}

function showSheets() {
  explain();
  showAllowList();
}

/** Only the latest round may draw, so that a slow answer never replaces a newer one. */
async function poll() {
  const mine = ++round;
  clearTimeout(timer);
  try {
    const [overview, show] = await Promise.all([get('overview'), VIEWS.get(viewName()).load()]);
    if (mine !== round) return;
    connected(overview);
    draw(overview);
    decisions.follow(overview);
    show(overview);
    showSheets();
  } catch (error) {
    if (mine !== round) return;
    if (error instanceof Refusal && error.status === 401) return lock();
    disconnected(error);
  }
  if (!document.hidden) timer = setTimeout(poll, POLL_MS);
}

function status(word) {
  document.body.dataset.connection = word;
  fill(byId('connection'), word);
}

function connected({ ready, behindSeconds, health }) {
  lastHeard = Date.now();
  status('Live');
  main.hidden = false;
  byId('unlock').hidden = true;
  say(byId('lost'), false);
  fill(byId('summary'), ready && `${count(health.inForce, 'policy', 'policies')} · ${count(health.pods, 'Pod')}`);
  say(byId('behind'), ready
    ? behindSeconds > 0 && [el('strong', 'The cluster is out of reach. '), 'The policy last read from it stays in force.']
    : [el('strong', 'Not ready. '), 'Every call is refused until the policy has been loaded.']);
  const faults = [
    health.invalid > 0 && count(health.invalid, 'invalid object'),
    health.stale > 0 && count(health.stale, 'stale object'),
    health.invalidFiles > 0 && count(health.invalidFiles, 'unreadable file'),
  ].filter(Boolean);
  say(byId('broken'), faults.length > 0 && [el('strong', 'The policy in force is not the one written: '), `${faults.join(', ')}.`]);
  say(byId('observing'), health.observing > 0 && [
    el('strong', 'Observe mode. '),
    `${count(health.observing, 'policy is', 'policies are')} not enforced: calls marked “would deny” are not stopped.`,
  ]);
  document.title = health.observing > 0 ? 'Toolgate (observing)' : 'Toolgate';
}

function disconnected(error) {
  status('Disconnected');
  say(byId('lost'), [
    el('strong', error instanceof Refusal ? `The gateway says: ${error.message}. ` : 'The gateway does not answer. '),
    lastHeard !== undefined && `What you see is from ${clock(lastHeard)} or earlier. `,
    'Trying again.',
  ]);
  document.title = 'Toolgate (disconnected)';
}

function lock() {
  // Loading the page again leaves nothing of what the last token could see.
  if (lastHeard) return location.reload();
  status('Locked');
  byId('refused').hidden = !hasToken();
  forgetToken();
  say(byId('lost'), false);
  document.title = 'Toolgate';
  byId('unlock').hidden = false;
  byId('token').focus();
}

byId('unlock').onsubmit = event => {
  event.preventDefault();
  useToken(byId('token').value.trim());
  byId('token').value = '';
  poll();
};

addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input') || document.querySelector('dialog[open]')) return;
  const arrows = byId('lines').contains(event.target) && { ArrowDown: 1, ArrowUp: -1 };
  const by = { j: 1, k: -1, ...arrows }[event.key];
  if (event.key === '/') byId(`${viewName()}-view`).querySelector('input')?.focus();
  else if (by && viewName() === 'decisions') decisions.step(by);
  else return;
  event.preventDefault();
});
addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', () => document.hidden || document.body.dataset.connection === 'Locked' || poll());
navigate();
