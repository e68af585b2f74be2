"""Calls the tools named after the URL, in one session of the Python SDK, and prints what the agent sees."""

import asyncio
import sys
from datetime import timedelta

import httpx
from mcp import ClientSession, McpError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

# Only the call that is denied may go unanswered, so only it has to give up early.
PATIENCE = {"delete_record": timedelta(seconds=3)}


async def answer(context, params):
    print("asked", params.message)
    return ElicitResult(action="accept", content={"file": "notes.txt"})


async def on_progress(progress, total, message):
    if total:
        print(f"progress {progress:g}/{total:g}")


async def converse(url, tools):
    async with (
        streamable_http_client(url) as (read, write, _),
        ClientSession(read, write, elicitation_callback=answer) as session,
    ):
        print("version", (await session.initialize()).protocolVersion)
        print("tools", *(tool.name for tool in (await session.list_tools()).tools))
        for name in tools:
            try:
                result = await session.call_tool(name, {}, PATIENCE.get(name), on_progress)
                print("tool error" if result.isError else "result", result.content[0].text)
            except McpError as error:
                print("error", error)


try:
    asyncio.run(converse(sys.argv[1], sys.argv[2:]))
except* httpx.HTTPStatusError as failures:
    print("session lost", failures.exceptions[0].response.status_code)
