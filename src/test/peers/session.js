// The session that both TypeScript clients hold. It prints what the agent sees.

export function answer(request) {
  console.log(`asked ${request.params.message}`);
  return { action: 'accept', content: { file: 'notes.txt' } };
}

export async function showTools(client) {
  console.log(`tools ${(await client.listTools()).tools.map((tool) => tool.name).join(' ')}`);
}

export function showResult(result) {
  console.log(`${result.isError ? 'tool error' : 'result'} ${result.content[0].text}`);
}

export async function converse(client, transport, callTool) {
  // The SDK adds progress reports of its own between rounds, with no total.
  const onprogress = ({ progress, total }) => total && console.log(`progress ${progress}/${total}`);

  await client.connect(transport);
  console.log(`version ${transport.protocolVersion}`);
  await showTools(client);
  for (const name of ['read_file', 'delete_record', 'read_file']) {
    try {
      showResult(await callTool({ name, arguments: {} }, { onprogress }));
    } catch (error) {
      console.log(`error ${error.message}`);
    }
  }
  await transport.terminateSession();
  await client.close();
}
