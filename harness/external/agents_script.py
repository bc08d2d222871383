"""Run as a script: one episode's agent, on the Agents SDK."""

import asyncio
import json
import sys
from pathlib import Path


async def main(instructions: str, task: str, model: str, base_url: str, key: str, mcp_url: str, seconds: int) -> None:
    from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
    from agents.mcp import MCPServerStreamableHttp
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=base_url, api_key=key, timeout=seconds, max_retries=0)
    async with MCPServerStreamableHttp(
        {"url": mcp_url, "timeout": seconds}, cache_tools_list=True, client_session_timeout_seconds=seconds
    ) as tools:
        agent = Agent("agent", instructions=instructions, model=OpenAIChatCompletionsModel(model, client))
        agent.mcp_servers.append(tools)
        # By default a call to an unknown tool is a crash, which would leave the model's own mistake unscored.
        config = RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model")
        await Runner.run(agent, task, max_turns=None, run_config=config)


if __name__ == "__main__":
    asyncio.run(main(**json.loads(Path(sys.argv[1]).read_bytes())))
