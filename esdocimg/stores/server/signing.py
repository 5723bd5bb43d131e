"""AWS Signature Version 4, which Amazon OpenSearch Service needs under an IAM policy."""

from __future__ import annotations

from typing import Any

from elastic_transport import HttpHeaders, Urllib3HttpNode

from esdocimg.errors import StoreError, UsageError


def signing_node(region: str) -> type[Urllib3HttpNode]:
    """botocore finds the credentials as the AWS command line does, and renews those that expire."""
    try:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
    except ImportError:
        raise UsageError("Signing for AWS needs an extra: pip install 'esdocimg[aws]'") from None
    session = Session()

    def credentials() -> Any:
        try:
            if found := session.get_credentials():
                return found.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise StoreError(f"Cannot get the AWS credentials: {error}") from None
        raise UsageError("No AWS credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret key.")

    class SigningNode(Urllib3HttpNode):
        def perform_request(  # type: ignore[override]
            self, method: str, target: str, body: bytes | None = None, headers: HttpHeaders | None = None, **more: Any
        ) -> Any:
            request = AWSRequest(method, self.base_url + target, data=body)
            SigV4Auth(credentials(), "es", region).add_auth(request)
            signed = HttpHeaders({**(headers or {}), **dict(request.headers.items())})
            return super().perform_request(method, target, body, signed, **more)

    return SigningNode
