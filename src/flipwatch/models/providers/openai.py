"""OpenAI's chat completions: OpenAI itself, Azure, and any server that imitates them."""

from typing import Any

from yarl import URL

from flipwatch.models.chat_format import chat_body, read_chat
from flipwatch.models.rejections import Rejection
from flipwatch.models.service import Service, address, bearer, below, vendor_key
from flipwatch.models.setup import Setup
from flipwatch.models.wire import given
from flipwatch.records import Reply, Request


class OpenAI(Service):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, *self._endpoint(setup))
        config = self.config
        self._system_role = "developer" if config.reasoning_model else "system"
        limit = "max_completion_tokens" if config.reasoning_model else "max_tokens"
        self._settings = given(
            model=config.model, temperature=config.temperature, top_p=config.top_p
        ) | {limit: config.max_tokens}

    def _endpoint(self, setup: Setup) -> tuple[URL, dict[str, str]]:
        url = below(address(setup, default="https://api.openai.com/v1"), "chat/completions")
        return url, bearer(vendor_key(setup, url, "OPENAI_API_KEY", "api.openai.com"))

    def body(self, request: Request) -> Any:
        return self._settings | chat_body(request, self._system_role)

    def read(self, data: Any) -> Reply:
        return read_chat(data)

    def rejected(self, rejection: Rejection) -> Reply:
        # OpenRouter reports its moderation as a 403, which would otherwise read as a bad key.
        about = rejection.error.get("metadata")
        if rejection.status == 403 and isinstance(about, dict) and about.get("reasons"):
            return Reply("blocked", block_category=",".join(map(str, about["reasons"])))
        return super().rejected(rejection)


class Azure(OpenAI):
    """`model` is the deployment. Without `api_version` it uses Azure's undated v1 API."""

    def _endpoint(self, setup: Setup) -> tuple[URL, dict[str, str]]:
        base, version = address(setup), setup.config.api_version
        if version or "api-version" in base.query:
            url = below(base, f"openai/deployments/{setup.config.model}/chat/completions")
            url = url.update_query(given(**{"api-version": version}))
        else:
            url = below(base, "openai/v1/chat/completions")
        key = vendor_key(setup, url, "AZURE_OPENAI_API_KEY", "azure.com", "azure.us", "azure.cn")
        return url, given(**{"api-key": key})
