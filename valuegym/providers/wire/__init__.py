"""The wire formats in which a model is asked: Chat Completions, Responses and Messages."""

from .api import Api
from .chat import ChatApi
from .messages import MessagesApi
from .responses import ResponsesApi

APIS: dict[str, Api] = {api.name: api for api in (ChatApi(), ResponsesApi(), MessagesApi())}
