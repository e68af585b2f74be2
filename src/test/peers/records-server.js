// The MCP server of the SDK tests. It prints each tool handler that runs.
import { createServer } from 'node:https';
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { mcpHandler, reportProgress, says } from './mcp-http.js';
import { listen, tls } from './serve.js';

const choice = z.object({ file: z.string() });

// Before 2026-07-28 the SDK sends the question as a request inside the open reply, and waits for the answer.
async function readFile(context) {
  const chosen = acceptedContent(context.mcpReq.inputResponses, 'choice', choice);
  if (chosen) {
    console.log('ran read_file');
    return says(`contents of ${chosen.file}`);
  }
  await reportProgress(context, 50, 100);
  return inputRequired({
    inputRequests: { choice: inputRequired.elicit({ message: 'Which file?', requestedSchema: choice }) },
  });
}

function deleteRecord() {
  console.log('ran delete_record');
  return says('deleted');
}

function newServer() {
  const server = new McpServer({ name: 'records', version: '1' });
  server.registerTool('read_file', { description: 'Reads the file that the user picks.' }, readFile);
  server.registerTool('delete_record', { description: 'Deletes a record.' }, deleteRecord);
  return server;
}

listen(createServer(tls(), mcpHandler(newServer)));
