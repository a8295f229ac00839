"""An SNMPv3 user, for polls and for traps."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from corrobit.config import AnyCase, FieldError, Model

_AUTH = {
    "md5": "USM_AUTH_HMAC96_MD5",
    "sha": "USM_AUTH_HMAC96_SHA",
    "sha224": "USM_AUTH_HMAC128_SHA224",
    "sha256": "USM_AUTH_HMAC192_SHA256",
    "sha384": "USM_AUTH_HMAC256_SHA384",
    "sha512": "USM_AUTH_HMAC384_SHA512",
}
_PRIVACY = {
    "des": "USM_PRIV_CBC56_DES",
    "aes": "USM_PRIV_CFB128_AES",
    "aes192": "USM_PRIV_CFB192_AES_BLUMENTHAL",
    "aes256": "USM_PRIV_CFB256_AES_BLUMENTHAL",
    "aes192c": "USM_PRIV_CFB192_AES",
    "aes256c": "USM_PRIV_CFB256_AES",
}


def _long_enough(password: SecretStr) -> SecretStr:
    if len(password) < 8:
        raise ValueError("is too short: SNMPv3 needs 8 characters or more.")
    return password


Password = Annotated[SecretStr, AfterValidator(_long_enough)]


class User(Model):
    name: Annotated[str, Field(min_length=1, max_length=32)]
    auth: Annotated[Literal["md5", "sha", "sha224", "sha256", "sha384", "sha512"], AnyCase] = "sha"
    auth_password: Password | None = None
    privacy: Annotated[Literal["des", "aes", "aes192", "aes256", "aes192c", "aes256c"], AnyCase] = (
        "aes"
    )
    privacy_password: Password | None = None

    @model_validator(mode="after")
    def _privacy_needs_auth(self) -> Self:
        if self.privacy_password and not self.auth_password:
            raise FieldError("works only with an `auth_password:`. Add one.", "privacy_password")
        return self

    @property
    def level(self) -> int:
        """1 for noAuthNoPriv, 2 for authNoPriv and 3 for authPriv."""
        return 1 + bool(self.auth_password) + bool(self.privacy_password)

    def keys(self) -> dict[str, Any]:
        """As pysnmp takes them."""
        from pysnmp.entity import config

        keys = {}
        if self.auth_password:
            keys["authKey"] = self.auth_password.get_secret_value()
            keys["authProtocol"] = getattr(config, _AUTH[self.auth])
        if self.privacy_password:
            keys["privKey"] = self.privacy_password.get_secret_value()
            keys["privProtocol"] = getattr(config, _PRIVACY[self.privacy])
        return keys
