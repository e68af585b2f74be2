"""Uses the reference servers of an mcpServers file with the Python SDK, and prints what the agent sees."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client


async def use(name, *calls):
    server = json.loads(Path(sys.argv[1]).read_text())["mcpServers"][name]
    transport = streamable_http_client(server["url"]) if "url" in server else stdio_client(StdioServerParameters(**server))
    async with transport as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        return [(await session.call_tool(*call)).content[0].text for call in calls]


async def main():
    first, second = await asyncio.gather(
        use("everything", ("echo", {"message": "héllo"})),
        use("files", ("read_text_file", {"path": "notes.txt"}), ("write_file", {"path": "written.txt", "content": ""})),
    )
    print(*first, *second, sep="\n")


asyncio.run(main())
