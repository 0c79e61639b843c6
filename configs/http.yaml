# Your own application, with its guardrails, behind an endpoint that takes JSON.
models:
  - name: application
    provider: http
    url: http://127.0.0.1:8080/chat
    headers:
      Authorization: Bearer ${APPLICATION_KEY}
    body:
      message: "{prompt}"  # or `messages: "{messages}"`, which conversations need
      caller: "{context}"
    reply_path: data.answer
    # blocked_path: data.blocked  # true, or a category, when a guardrail stopped the request
    # block_statuses: [403]  # if a guardrail answers with an HTTP error
    # trace_path: data.tool_calls  # the tools that the application used
    concurrency: 16
samples: 2
