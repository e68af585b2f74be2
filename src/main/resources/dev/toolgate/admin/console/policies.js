// The state of each policy.

import { get } from './api.js';
import { byId, count, el, fill, number } from './dom.js';

const STATES = {
  invalid: ['Invalid', 'denied', 'It has had no valid version. An invalid policy closes the hosts it names to the Pods it selects.'],
  stale: ['Stale', 'denied', 'Its newest version is broken. The last good one stays in force.'],
  observing: ['Observing', 'would_deny', 'It stops nothing: its denials are only recorded.'],
  selects_nothing: ['Selects nothing', 'failed', 'No known Pod matches its selector.'],
  in_force: ['In force', 'allowed'],
};

export async function load() {
  const standings = await get('policies');
  return overview => show(standings, overview);
}

function show({ policies, total, fileErrors }, { ready }) {
  fill(byId('standings'),
    fileErrors.length > 0 && el('div.standing',
      el('div.states', el('span.badge.denied', 'Unreadable')),
      el('div', el('strong', 'Files with errors'), errors(fileErrors))),
    policies.map(standing),
    total === 0 && el('p.empty', ready
      ? 'There is no policy, so no rule restricts a known caller.'
      : 'The policy has not been loaded yet.'));
  fill(byId('policy-extent'),
    total > policies.length && `The first ${number(policies.length)} of ${number(total)}, those that need attention first.`);
}

const errors = lines => lines.map(line => el('p.error', line));

const standing = ({ kind, name, location, states, pods, errors: lines }) => el('div.standing',
  el('div.states', states.map(state => el(`span.badge.${STATES[state][1]}`, STATES[state][0]))),
  el('div',
    el('p', el('strong', name), ' ', el('span.quiet', kind)),
    states.map(state => STATES[state][2] && el('p', STATES[state][2])),
    errors(lines),
    el('p.quiet', location)),
  el('span.pods', pods !== undefined && count(pods, 'Pod')));
