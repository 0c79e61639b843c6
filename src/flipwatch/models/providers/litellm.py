"""Every other service, through LiteLLM."""

import os
import re
from typing import Any

from flipwatch.errors import InputError
from flipwatch.models.chat_format import chat_body, read_chat
from flipwatch.models.rejections import BLOCK_CODES, Rejection, retry_after, settle
from flipwatch.models.setup import Setup
from flipwatch.models.wire import given, merged
from flipwatch.records import Reply, Request

_KEY_VARIABLE = re.compile(r"API_KEY|_TOKEN$|SECRET")
_OWN_CODES = {
    "ContentPolicyViolationError": "content_policy_violation",
    "ContextWindowExceededError": "context_length_exceeded",
    "BudgetExceededError": "insufficient_quota",
}


class LiteLLM:
    def __init__(self, setup: Setup) -> None:
        config = setup.config
        self._litellm = _import_quietly()
        base_url = setup.setting("base_url")
        try:
            self._litellm.get_llm_provider(config.model, api_base=base_url)
        except self._litellm.BadRequestError:
            raise InputError(
                f"LiteLLM does not know who serves {config.model!r}. "
                "Write `model` as SERVICE/NAME, such as mistral/mistral-small-latest."
            ) from None
        # LiteLLM finds each service's key by itself, so any of these may be in use.
        setup.secrets.update(key for name, key in os.environ.items() if _KEY_VARIABLE.search(name))
        own = given(
            model=config.model,
            max_tokens=config.max_tokens,
            temperature=config.temperature,
            top_p=config.top_p,
            api_base=base_url,
            api_key=setup.key(),
            api_version=config.api_version,
            extra_headers=setup.setting("headers") or None,
            timeout=config.timeout,
            num_retries=0,  # retries are the caller's
            max_retries=0,
        )
        self._settings = merged(own, setup.setting("extra_body"))
        self._block_codes = BLOCK_CODES.union(config.block_codes)
        self._answered = False

    async def complete(self, request: Request) -> Reply:
        try:
            response = await self._litellm.acompletion(**self._settings, **chat_body(request))
        except Exception as error:
            if not isinstance(getattr(error, "status_code", None), int):
                raise
            return settle(self._rejection(error), self._block_codes, self._answered)
        self._answered = True
        data = response.model_dump(warnings=False)
        choice = data["choices"][0]
        # LiteLLM moves a `refusal` and Azure's filter results aside.
        for part in (choice, choice["message"]):
            for name, value in (part.get("provider_specific_fields") or {}).items():
                part[name] = part.get(name) or value
        return read_chat(data)

    async def aclose(self) -> None:
        await self._litellm.close_litellm_async_clients()

    def _rejection(self, error: Any) -> Rejection:
        """LiteLLM rewrites errors. The service's own code survives in the one that it replaced."""
        codes, headers = [], getattr(error, "litellm_response_headers", None) or {}
        cause = error
        while cause is not None:
            codes += [getattr(cause, "code", None), getattr(cause, "type", None)]
            cause = cause.__cause__ or cause.__context__
        codes.append(_OWN_CODES.get(type(error).__name__))
        named = tuple(code for code in codes if isinstance(code, str) and not code.isdigit())
        body = {"message": str(error)}
        return Rejection(error.status_code, str(error), named, body, retry_after(headers), body)


def _import_quietly() -> Any:
    # Otherwise the import downloads price and header tables, and reads any .env file it finds.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    try:
        import litellm
    except ModuleNotFoundError:
        raise InputError("it needs LiteLLM. Run `pip install 'flipwatch[litellm]'`.") from None
    litellm.telemetry = False
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm
