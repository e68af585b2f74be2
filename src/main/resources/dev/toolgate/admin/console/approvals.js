// The calls that wait for a person.

import { request } from './api.js';
import { byId, count, el, fill, moment, number, toolName } from './dom.js';

const KEY = 'toolgate-approver';

/** By id. A card stays once its call has ended, so that the next one never slides under the pointer. */
const cards = new Map();

const headers = () => ({ 'X-Toolgate-Approver': sessionStorage.getItem(KEY) ?? '' });

export async function load() {
  const sent = sessionStorage.getItem(KEY);
  const answer = await request('approvals', { headers: headers() });
  return () => sent === sessionStorage.getItem(KEY) && show(answer);
}

function show({ onCluster, approver, total, approvals = [] }) {
  byId('on-cluster').hidden = !onCluster;
  byId('approver').hidden = onCluster || approver !== undefined;
  byId('approver-refused').hidden = sessionStorage.getItem(KEY) === null;
  fill(byId('approval-extent'), approver !== undefined && [
    `${count(total, 'call is', 'calls are')} waiting. `,
    total > approvals.length && `These are the oldest ${number(approvals.length)}. `,
    `You decide as ${approver}.`,
  ]);
  for (const [id, card] of cards) {
    if (!approvals.some(approval => approval.id === id) && card.querySelector('button:enabled')) end(card, 'No longer waiting');
  }
  for (const approval of approvals.filter(({ id }) => !cards.has(id))) {
    cards.set(approval.id, byId('waiting').appendChild(card(approval)));
  }
}

function card({ id, namespace, pod, server, tool, arguments: text, rest, rule, expires }) {
  const fact = (name, value) => Boolean(value) && [el('dt', name), el('dd', el('code', value))];
  const element = el('div.card.approval',
    el('h2', el('code', toolName(tool))),
    el('dl.facts',
      fact('Pod', `${namespace}/${pod}`), fact('Server', server), fact('Arguments', text), fact('Also sends', rest),
      fact('Asked by', rule), fact('Expires', moment(expires)), fact('Id', id)),
    el('div.bar', el('button.approve', 'Approve'), el('button.deny', 'Deny'), el('strong.answer')));
  element.querySelector('.approve').onclick = () => decide(element, id, 'approve');
  element.querySelector('.deny').onclick = () => decide(element, id, 'deny');
  return element;
}

async function decide(card, id, action) {
  end(card, 'Sending');
  try {
    await request(`approvals/${id}/${action}`, { method: 'POST', headers: headers() });
    end(card, action === 'approve' ? 'Approved' : 'Denied');
  } catch (error) {
    end(card, `Not recorded: ${error.message}`);
    for (const button of card.querySelectorAll('button')) button.disabled = error.status === 409;
  }
}

function end(card, how) {
  for (const button of card.querySelectorAll('button')) button.disabled = true;
  fill(card.querySelector('.answer'), how);
}

byId('approver').onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem(KEY, byId('approver-token').value.trim());
  byId('approver-token').value = '';
};

addEventListener('hashchange', () => {
  cards.clear();
  fill(byId('waiting'));
});
