#!/usr/bin/env python3
"""ask.py TOPIC [JSON]: prints the response to a request, or its error."""
import json
import sys

import wire

client = wire.Client()
body = json.loads(sys.argv[2]) if len(sys.argv) > 2 else {}
response = client.next(wire.RESPONSE, client.send(sys.argv[1], body))
text = response.body.decode()
if response.number:
    sys.exit(f"{sys.argv[1]}: {text}")
print(text)
