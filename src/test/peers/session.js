// The session that both TypeScript clients hold. It prints what the agent sees.

export function answer(request) {
  console.log(`asked ${request.params.message}`);
  return { action: 'accept', content: { file: 'notes.txt' } };
}

export async function converse(client, transport, callTool) {
  // The SDK adds progress reports of its own between rounds, with no total.
  const onprogress = ({ progress, total }) => total && console.log(`progress ${progress}/${total}`);

  await client.connect(transport);
  console.log(`version ${transport.protocolVersion}`);
  console.log(`tools ${(await client.listTools()).tools.map((tool) => tool.name).join(' ')}`);
  for (const name of ['read_file', 'delete_record', 'read_file']) {
    try {
      console.log(`result ${(await callTool({ name, arguments: {} }, { onprogress })).content[0].text}`);
    } catch (error) {
      console.log(`error ${error.message}`);
    }
  }
  await transport.terminateSession();
  await client.close();
}
