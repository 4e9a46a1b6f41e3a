"""Drives Huawei's own SDK for the tests: JSON on standard input, JSON on standard output.

`sign` gives the SDK's Authorization header for each request.
`call` makes each call against an endpoint, and gives the replies as the SDK understood them.
"""

import importlib
import json
import sys
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from huaweicloudsdkcore.auth.credentials import BasicCredentials
from huaweicloudsdkcore.exceptions.exceptions import ServiceResponseException
from huaweicloudsdkcore.sdk_request import SdkRequest
from huaweicloudsdkcore.signer.signer import Signer

Json = dict[str, Any]


def sign(credentials: BasicCredentials, request: Json) -> str:
    """Returns the Authorization header for one request."""
    url = urlsplit(request["url"])
    signed = Signer(credentials).sign(
        SdkRequest(
            method=request["method"],
            schema=url.scheme,
            host=url.netloc,
            resource_path=url.path,
            query_params=parse_qsl(url.query, keep_blank_values=True),
            header_params=request["headers"],
            body=request["body"],
        )
    )
    return str(signed.header_params["Authorization"])


def build(models: object, type_name: str, value: object) -> object:
    """Makes the SDK's model of a value, so that the SDK chooses the keys and checks the types."""
    if isinstance(value, list):
        return [build(models, type_name.removeprefix("list[").removesuffix("]"), item) for item in value]
    if isinstance(value, dict) and not type_name.startswith("dict("):
        model = getattr(models, type_name)
        return model(**{key: build(models, model.openapi_types[key], item) for key, item in value.items()})
    if not type_name.startswith(type(value).__name__):
        raise TypeError(f"the SDK wants {type_name}, not {value!r}")
    return value


def call(credentials: BasicCredentials, endpoint: str, step: Json) -> Json:
    """Makes one call, such as `v2.stop_job`, and returns the reply or the error's code."""
    version, method = step["call"].split(".")
    models = importlib.import_module(f"huaweicloudsdkmrs.{version}")
    client = models.MrsClient.new_builder().with_credentials(credentials).with_endpoints([endpoint]).build()
    request = build(models, method.title().replace("_", "") + "Request", step["with"])
    try:
        return dict(getattr(client, method)(request).to_dict())
    except ServiceResponseException as error:
        return {"error_code": error.error_code}


def main() -> None:
    """Runs the mode named on the command line."""
    task = json.load(sys.stdin.buffer)
    credentials = BasicCredentials(task["access_key"], task["secret_key"], task["project_id"])
    if sys.argv[1] == "sign":
        json.dump([sign(credentials, request) for request in task["steps"]], sys.stdout)
    else:
        json.dump([call(credentials, task["endpoint"], step) for step in task["steps"]], sys.stdout)


if __name__ == "__main__":
    main()
