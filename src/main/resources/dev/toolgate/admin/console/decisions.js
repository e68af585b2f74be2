// The live list of decisions, and its filters.

import { Refusal, get } from './api.js';
import {
  OUTCOMES, badge, byId, clock, count, el, fill, link, moment, number, press, qualified, say, titled, toolName,
} from './dom.js';
import { change, changed, current, encode, inPlace } from './route.js';

const list = byId('lines');
const search = byId('search');

let paused = false;
let shownQuery;
let shownStart;

fill(byId('outcomes'), Object.entries({ '': 'All', ...OUTCOMES }).map(([value, name]) =>
  Object.assign(el('button', name), { value, onclick: () => change({ outcome: value || undefined }) })));
search.oninput = () => change({ q: search.value || undefined });
byId('pause').onclick = () => pause(!paused);

function pause(on) {
  paused = on;
  byId('pause').ariaPressed = on;
  fill(byId('pause'), on ? 'Paused' : 'Pause');
}

/** Moves the focus along the list, which then holds still. */
export function step(by) {
  const links = [...list.querySelectorAll('a')];
  if (links.length === 0) return;
  pause(true);
  links[Math.max(0, links.indexOf(document.activeElement) + by)]?.focus();
}

export function showFilters({ outcome = '', q = '', workload, caller, tool }) {
  press(byId('outcomes'), outcome);
  if (search.value !== q) search.value = q;
  fill(byId('chips'), Object.entries({ workload, caller, tool }).filter(([, value]) => value !== undefined).map(chip));
}

function chip([name, value]) {
  const without = { [name]: undefined };
  const element = link(changed(without), 'chip', `${name}: `, el('code', toolName(value)), ' ×');
  return titled(inPlace(element, without), 'Remove this filter');
}

/** The list holds still while it is paused, and under an open decision, so that the reader comes back to the same row. */
const isHeld = query => query === shownQuery && (paused || current().query.id !== undefined);

/** The rows of a process that has gone must not pass for this one's, even in a paused list. */
export function follow({ started }) {
  if (shownStart !== undefined && started !== shownStart) {
    pause(false);
    shownQuery = undefined;
    fill(list);
    fill(byId('extent'));
    say(byId('restarted'), `The gateway restarted at ${moment(started)}. Earlier decisions are in the decision log.`);
  }
  shownStart = started;
}

/** Asks the gateway, and returns what shows the answer. */
export async function load() {
  const { outcome, workload, caller, tool, q } = current().query;
  const query = encode({ outcome, workload, caller, tool, q });
  if (isHeld(query)) return () => {};
  try {
    const found = await get(`decisions${query}`);
    return overview => show(found, query, overview);
  } catch (error) {
    if (!(error instanceof Refusal && [400, 414].includes(error.status))) throw error;
    return () => {
      shownQuery = query;
      fill(list);
      fill(byId('extent'));
      say(byId('no-lines'), `Cannot filter: ${error.status === 414 ? 'the search is too long' : error.message}.`);
    };
  }
}

function show({ lines, matched, kept, total }, query, { started }) {
  if (isHeld(query)) return;
  if (query !== shownQuery) fill(list);
  shownQuery = query;
  // Rows that stay are not touched, so the focus, a selection and a click all survive.
  const ids = new Set(lines.map(line => line.id));
  [...list.children].filter(item => !ids.has(item.dataset.id)).forEach(item => item.remove());
  let next = list.firstElementChild;
  for (const line of lines) {
    if (next?.dataset.id === line.id) next = next.nextElementSibling;
    else list.insertBefore(row(line), next);
  }
  say(byId('no-lines'), lines.length === 0 && (total === 0
    ? `No decisions yet. Nothing has come through this gateway since it started at ${moment(started)}.`
    : `No match among the ${count(kept, 'decision')} in memory.`));
  fill(byId('extent'), total > 0 && [
    matched > lines.length ? `The newest ${lines.length} of ${number(matched)}` : `${number(matched)} shown`,
    `. This gateway has made ${count(total, 'decision')} since ${moment(started)}`,
    kept < total ? `, and holds ${number(kept)} in memory; the rest are in the decision log.` : '.',
  ]);
}

export function callOf({ kind, tool, mcpMethod, method }) {
  if (kind === 'dns') return 'DNS lookup';
  return tool === undefined ? mcpMethod ?? method ?? 'tunnel' : toolName(tool);
}

export const badges = line => [badge(line.outcome), line.failure !== undefined && badge('failed')];

/** For a call that a person let through, that is the news, and not which rule passed it. */
const why = ({ outcome, reason, approval }) => (outcome === 'allowed' && approval?.by ? `approved by ${approval.by}` : reason);

function row(line) {
  const cell = (name, whole, ...parts) => titled(el(`span.${name}`, parts.length ? parts : whole), whole);
  const by = [line.policy, line.rule].filter(Boolean).join(', rule ');
  const opener = link(changed({ id: line.id }), `line.${line.outcome}`,
    cell('time', moment(line.time), clock(line.time)),
    el('span.outcomes', badges(line)),
    cell('caller', line.caller, qualified(line.caller)),
    cell(line.tool === undefined ? 'call' : 'call.tool', callOf(line)),
    cell('destination', `${line.destination ?? ''}${line.path ?? ''}`),
    cell('why', [line.reason, by, line.detail].filter(Boolean).join(' · '), why(line), ' ', el('span.quiet', line.policy)));
  const item = el('li', inPlace(opener, { id: line.id }));
  item.dataset.id = line.id;
  return item;
}
