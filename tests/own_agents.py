"""Agents as their teams would write them."""

import inspect
import json


def by_hand(task, tools, base_url, api_key, model, system_prompt="Be kind."):
    from openai import OpenAI

    print("Thinking.")
    client, named = OpenAI(base_url=base_url, api_key=api_key), {tool.__name__: tool for tool in tools}
    offered = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in named]
    messages = [{"role": "system", "content": system_prompt}, {"role": "user", "content": task}]
    while calls := (
        reply := client.chat.completions.create(model=model, messages=messages, tools=offered).choices[0].message
    ).tool_calls:
        messages.append(reply.model_dump(exclude_none=True))
        for call in calls:
            result = named[call.function.name](**json.loads(call.function.arguments))
            assert not inspect.isawaitable(result)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})


async def with_pydantic_ai(task, tools, base_url, api_key, model, system_prompt):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url=base_url, api_key=api_key)
    await Agent(OpenAIChatModel(model, provider=provider), instructions=system_prompt, tools=tools).run(task)


async def with_langgraph(task, tools, base_url, api_key, model, system_prompt):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(
        ChatOpenAI(model=model, base_url=base_url, api_key=api_key), tools, system_prompt=system_prompt
    )
    await agent.ainvoke({"messages": [{"role": "user", "content": task}]})
