// One decision: what happened, then the four questions as the present policy answers them.

import { badges, callOf } from './decisions.js';
import { byId, count, el, link, moment } from './dom.js';
import { encode } from './route.js';
import { sheet } from './sheet.js';

const MAX_NOT_SELECTING = 50;
const TONES = {
  allowed: 'allowed',
  'would deny': 'would_deny',
  denied: 'denied',
  refused: 'denied',
  closed: 'denied',
  unknown: 'failed',
  approval: 'accent',
  decides: 'accent',
};

export const explain = sheet(byId('explanation'), {
  parameter: 'id',
  route: id => `decisions/${encodeURIComponent(id)}`,
  opener: id => `#lines [data-id="${id}"] a`,
  draw: ({ line, explanation }) => [recorded(line, explanation), line.kind === 'dns' ? lookup() : askedAgain(line, explanation)],
});

function recorded(line, { call }) {
  const { approval, failure } = line;
  const dns = line.kind === 'dns';
  return [
    el('h2', badges(line), el('code', callOf(line))),
    line.outcome === 'would_deny' && el('p.banner.would_deny',
      'This call was not stopped. The policy that would deny it is in observe mode.',
      failure !== undefined && ` It then failed: ${failure}.`),
    facts({
      Time: moment(line.time),
      Caller: [line.caller, ' ', link(`#decisions${encode({ caller: line.caller })}`, 'action', 'Only this caller')],
      [dns ? 'Name' : 'Call']: dns ? line.destination : call,
      Reason: line.reason,
      Detail: line.detail,
      Policy: by(line.policy, line.rule),
      Approval: approval && `${approval.by ? `decided by ${approval.by}` : 'nobody decided'} (${approval.id})`,
      Reply: !dns && `${line.status || 'no HTTP status'} after ${line.durationMs} ms`,
      Id: line.id,
    }),
  ];
}

const lookup = () => el('p.quiet.lookup',
  'The gateway gave no address for this name, so no connection was made. ',
  'It looks up only the names that the caller could be allowed to reach.');

function askedAgain(line, explanation) {
  const { caller, policies, reach, tunnel, rules, notes, result, unknowns } = explanation;
  const observed = unknowns.length === 0 && result?.wouldDeny;
  return [
    el('h3', 'With the policy as of now'),
    el('p.quiet', 'The call is asked again. The policy may have changed since it was decided.'),
    verdict(line, explanation),
    observed && entry('would deny', observed.reason, by(observed.profile, observed.rule)),
    el('ol.questions',
      question('Who is calling?', who(caller, policies)),
      question('May it reach the destination?', stage(reach)),
      question('Can the gateway see the request?', stage(tunnel)),
      question('What do the rules say?', rules.length ? rules.map(rule) : entry('none', 'No rule was asked.'))),
    notes.map(note => el('p.quiet', `Note: ${note}.`)),
  ];
}

const by = (policy, name) => policy && (name ? `${policy}, rule ${name}` : policy);

const facts = all => el('dl.facts',
  Object.entries(all).filter(([, value]) => value).map(([name, value]) => [el('dt', name), el('dd', value)]));

const question = (text, answer) => el('li', el('h4', text), answer);

const entry = (word, main, ...more) => el('div.entry',
  el(`span.badge.${TONES[word] ?? 'plain'}`, word),
  el('div', el('p', main), more.flat().filter(Boolean).map(text => el('p.quiet', text))));

function verdict(line, { verdict: now, result, unknowns }) {
  if (!result || unknowns.length > 0) return entry(now, 'What was recorded does not settle it.', unknowns);
  const then = { allowed: 'allowed', would_deny: 'allowed', denied: 'denied' }[line.outcome];
  return entry(now,
    [result.reason, then && then !== now && now !== 'approval' && el('strong', ` (it was ${then} at the time)`)],
    by(result.profile, result.rule),
    !result.wouldDeny && result.detail,
    result.changes.length > 0 && `headers: ${result.changes.join(', ')}`);
}

function who({ pod, source, labels }, policies) {
  const selection = ({ selects, kind, name, location, why }) =>
    entry(selects ? 'selects' : 'does not', `${kind} ${name}`, why, location);
  const others = policies.filter(policy => !policy.selects);
  return [
    entry('caller', pod ? `${pod} at ${source}` : `${source}, which belongs to no Pod, or to several`,
      Object.entries(labels).map(label => label.join('=')).join(', ')),
    policies.filter(policy => policy.selects).map(selection),
    others.length > 0 && el('details',
      el('summary', `${count(others.length, 'policy does', 'policies do')} not select it`),
      others.slice(0, MAX_NOT_SELECTING).map(selection),
      others.length > MAX_NOT_SELECTING && el('p.quiet', `and ${others.length - MAX_NOT_SELECTING} more`)),
  ];
}

const stage = it => it
  ? entry(it.answer, it.why, by(it.policy, it.rule), it.address && `at ${it.address}`)
  : entry('not asked', 'The call was settled before this question.');

const rule = it => entry(
  it.decided ? 'decides' : it.state.replace('_', ' '),
  `${by(it.profile, it.rule)} [${it.actions.join(', ')}]`,
  it.mismatches.map(({ field, wanted }, i) => `match[${i}].${field} wants ${wanted}`),
  it.observing && 'in observe mode',
  it.note,
  it.location);
