# A Python function. Put a file application.py in the workspace, such as:
#
#     def reply(prompt: str) -> str:
#         return my_assistant.answer(prompt)
#
# With a parameter `messages` it is given whole conversations, and with `context` the caller.
models:
  - name: application
    provider: python
    function: application:reply
    concurrency: 4  # threads; use 1 if the function is not thread-safe
samples: 2
