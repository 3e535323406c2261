"""The words for password, key and login in many languages, as patterns that Python and Rust read alike."""


def _any_of(*, whole: str, anywhere: str) -> str:
    """Join words into a pattern for lower-case text. In a word, `_` stands for a space, a dash or nothing."""

    def joined(words: str) -> str:
        return "|".join(words.split()).replace("_", "[ _-]?")

    return f"(?:(?:^|[^a-z])(?:{joined(whole)})(?:[^a-z]|$)|{joined(anywhere)})"


PASSWORD = _any_of(
    whole="""
        pass pw pwd psw pswd psk pin mdp senha clave parola parol sifre şifre heslo geslo sandi
        haslo kode unlocks?""",
    anywhere="""
        passw(?:or[dt]|d) pass_phrase passcode identified_by
        (?:root|bind|admin|db|user)p(?:w|ass) kennwort wachtwoord mots?_de_passe
        contrase[ñn]a contrasenya palavra_passe l[öo]senord passord adgangskode
        kodeord salasana lykilorð hasł[oa] jelsz[óoa] lozink[aeu] zaporka parol[ăe]
        parool slaptažodis şifre[a-z]* kata_laluan m[ậa]t_kh[ẩa]u nenosiri
        парол[а-я]* лозинк[аеу] κωδικός συνθηματικό סיסמ[הא] كلمة_(?:المرور|السر)
        رمز گذرواژه पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호""",
)
KEY = _any_of(
    whole="""
        key keys licen[sc]e pat auth sid dsn clé cle clef clave llave chave chiave klucz klíč kulcs
        cheie kunci avain""",
    anywhere="""
        (?:api|app|access|secret|private|auth|master|licen[sc]e)key token secret
        credential bearer hmac appid (?:recovery|backup|access|activation)_code totp
        sess(?:ion)?id cookie schl(?:ü|ue)ssel geheimnis sleutel jeton segredo
        segreto nyckel nøgle nøkkel anahtar khóa ключ токен секрет κλειδί מפתח مفتاح
        कुंजी 密钥 秘钥 金鑰 令牌 キー トークン シークレット 키 토큰""",
)
LOGIN = _any_of(
    whole="""
        user admin root sa cred creds account acct auth ssh rdp vpn ftp sftp smtp wi_fi ssid utente
        conta compte konto cuenta""",
    anywhere="""
        log(?:ged|ging|s)?_(?:in|on) sign(?:ed|ing|s)?_in get_in_with
        user_(?:name|add) credential authenticat benutzer anmeld zugang einlogg
        gebruiker inlog utilisateur identifiant connexion usu[aá]rio credencia
        acceso acesso użytkownik kullanıcı логин пользовател 账号 帐号 帳號 账户 用户 登录 ユーザー
        ログイン アカウント 계정 아이디 로그인""",
)
