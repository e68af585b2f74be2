// The live list of decisions, and its filters.

import { Refusal, get } from './api.js';
import { OUTCOMES, badge, byId, clock, count, el, fill, link, moment, number, press, say, titled } from './dom.js';
import { change, changed, current, encode } from './route.js';

const list = byId('lines');
const search = byId('search');

let paused = false;
let shownQuery;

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

export function showFilters({ outcome = '', q = '', workload, tool }) {
  press(byId('outcomes'), outcome);
  if (search.value !== q) search.value = q;
  fill(byId('chips'), Object.entries({ workload, tool }).filter(([, value]) => value !== undefined).map(([name, value]) =>
    titled(link(changed({ [name]: undefined }), 'chip', `${name}: `, el('code', value), ' ×'), 'Remove this filter')));
}

/** Asks the gateway, and returns what shows the answer. */
export async function load() {
  const { outcome, workload, tool, q } = current().query;
  const query = encode({ outcome, workload, tool, q });
  if (paused && query === shownQuery) return () => {};
  try {
    const found = await get(`decisions${query}`);
    return overview => show(found, query, overview);
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 400)) throw error;
    return () => {
      shownQuery = query;
      fill(list);
      fill(byId('extent'));
      say(byId('no-lines'), `Cannot filter: ${error.message}.`);
    };
  }
}

function show({ lines, matched, kept, total }, query, { started }) {
  if (paused && query === shownQuery) return;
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

export const callOf = line => line.tool ?? line.mcpMethod ?? line.method ?? 'tunnel';

function row(line) {
  const cell = (name, whole, ...parts) => titled(el(`span.${name}`, parts.length ? parts : whole), whole);
  const by = [line.policy, line.rule].filter(Boolean).join(', rule ');
  const item = el('li', link(changed({ id: line.id }), `line.${line.outcome}`,
    cell('time', moment(line.time), clock(line.time)),
    badge(line.outcome),
    cell('caller', line.caller),
    cell(line.tool === undefined ? 'call' : 'call.tool', callOf(line)),
    cell('destination', `${line.destination ?? ''}${line.path ?? ''}`),
    cell('why', `${line.reason} ${by}`, line.reason, ' ', el('span.quiet', line.policy))));
  item.dataset.id = line.id;
  return item;
}
