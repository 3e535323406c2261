"""Secrets as people write them, and ordinary lines that resemble them. Every value is invented."""

RANDOM = "q7Lw2Zk9Xv4Tb8Nc"
HEX = "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c"
UUID = "3b1f9c2e-7a4d-4e8b-9c6f-2d5a8e1b7c40"
BASE64 = "c3cwcmRmaXNoLXByb2Q="
TOKEN = "Hq4ZtW9kXb2RmV7cJp5LyN8dFs3GwK6u"
PASSWORD = "Velvet7Kq"
WEAK_PASSWORD = "velvet2031"
PHRASE = "anchor bridge cactus dune ember falcon grape hazel ivory jungle koala lemon"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x2Lq8Wv3Zk9T"

# Each form has `%s` where the secret goes.
SECRETS = [
    # Environment files and shells
    ("DB_PASSWORD=%s\nPORT=80", "hunter2"),
    ("DB_PASSWORD=%s", "Summer.Rain2024"),
    ("DB_PASSWORD=%s", "Xk9q(mP2vLw8"),
    ("DB_PASSWORD=%s", "aB3&kLm9Qr7TzPP"),
    ("DB_PASSWORD=%s", "n0t;so,simple!"),
    ("DB_PASSWORD='%s'", "@dm1nPazz77"),
    ("DB_PASSWORD='%s'", "$ecret4Ever!"),
    ('DB_PASSWORD="%s"', "it's*a{trap}9"),
    ("DB_PASSWORD=%s", "пароль2024"),
    ("DB_PASSWORD_PROD=%s", RANDOM),
    ("DB_PASS=%s", "swordfish"),
    ("SMTP_PW=%s", "swordfish"),
    ("PIN_PASSWORD=%s", "83920174"),
    ("PGPASSWORD=%s psql -h db", "swordfish"),
    ("MYSQL_PWD=%s mysqldump shop", "swordfish"),
    ("export AWS_SECRET_ACCESS_KEY=%s", "/JalrXUtnFEMI7K7MDENG9bPxRfiCYzq8Lm3Vt0a"),
    ("VAULT_TOKEN=%s", "s.Xk9qmP2vLw8Tb4Nc7Zr"),
    ("DISCORD_TOKEN=%s", "MTA5ODc2NTQzMjEw.GhJkLm.aB3dE5fG7hI9jK1lM3nO5pQ"),
    ("TELEGRAM_BOT_TOKEN=%s", "110201543:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw"),
    ("API_TOKEN=%s", "correcthorsebattery"),
    ("STRIPE_KEY=%s", HEX),
    ("APP_KEY=%s", f"base64:{BASE64}"),
    ("SECRET_KEY_BASE=%s", HEX),
    ("JWT_SECRET=%s  # rotate me", "supersecret"),
    ("GITHUB_TOKEN_CI=%s", RANDOM),
    ("HEROKU_API_KEY=%s", UUID),
    ("password=%s", "swordfish"),
    ('$env:DB_PASSWORD = "%s"', "swordfish"),
    ("set -x DB_PASSWORD %s", "swordfish"),
    ("DB_PASSWORD ?= %s", "swordfish"),
    (": ${DB_PASSWORD:-%s}", "swordfish"),
    # Commands
    ("deploy --password %s now", "swordfish"),
    ("deploy --token=%s now", HEX),
    ("deploy --api-key '%s'", RANDOM),
    ("docker run -e POSTGRES_PASSWORD=%s postgres", "mysecretpassword"),
    ("docker login -u ci -p %s registry.example.com", "swordfish"),
    ("echo '%s' | docker login -u ci --password-stdin", "swordfish"),
    ("kubectl create secret generic db --from-literal=password=%s", "Tr0ub4dor"),
    ("kubectl create secret generic db --from-literal=password=%s", "lit3ral"),
    ("helm install shop . --set db.password=%s", "openSesame"),
    ("ARG GITHUB_PAT=%s", "abcDEF123456"),
    ('$secure = ConvertTo-SecureString "%s" -AsPlainText', "Pow3r!sh"),
    ('jwt.sign({ id }, "%s")', "shhhhh123"),
    ("helm install db --set auth.password=%s", "Tr0ub4dor"),
    ("aws configure set aws_secret_access_key %s", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz"),
    ("keytool -list -storepass %s", "swordfish"),
    ("java -Ddb.password=%s -jar shop.jar", "swordfish"),
    ("openssl rsa -passin pass:%s", "Tr0ub4dor3"),
    ("curl -u admin:%s x", "swordfish"),
    ("curl -H 'Authorization: Bearer %s' x", "abcdef0123456789"),
    ("curl -H 'X-Api-Key: %s' x", HEX),
    ("curl -d 'user=ada&password=%s&next=/' x", "swordfish"),
    ("mysql -u root -p%s shop", "swordfish"),
    ("redis-cli -h cache -a %s ping", "swordfish"),
    ("sshpass -p '%s' ssh box", "swordfish"),
    # YAML, Kubernetes and Docker
    ("password: %s", "s3cr3t-value"),
    ("  password: %s", "swordfish"),
    ("  password: %s", "Summer.Rain2024"),
    ("  password: %s  # staging", "Password1"),
    ("POSTGRES_PASSWORD: %s", "correcthorsebattery"),
    ("POSTGRES_PASSWORD: %s", "correct-horse-battery"),
    ("POSTGRES_PASSWORD: %s", "correct_horse_battery"),
    ("    - MYSQL_ROOT_PASSWORD=%s", "swordfish"),
    ("client_secret: '%s'", "Xq8~Lw2.Zk9_Xv4-Tb8N"),
    ("password: >-\n  %s", "Tr0ub4dor"),
    ('- name: DB_PASSWORD\n  value: "%s"', RANDOM),
    ("- name: API_TOKEN\n  value: %s", "correcthorsebattery"),
    ("kind: Secret\nmetadata:\n  name: db\ndata:\n  url: %s\ntype: Opaque", BASE64),
    ("stringData:\n  dsn: %s\nkind: Secret", "swordfish"),
    ("    client-key-data: %s", KEY_LINE),
    ("ENV DB_PASSWORD %s", "swordfish"),
    ("ENV API_KEY=%s", RANDOM),
    ("ARG NPM_TOKEN=%s", UUID),
    # INI, TOML, properties, HCL and other settings
    ('password          = "%s"', RANDOM),
    ("password = %s", "swordfish"),
    ("aws_secret_access_key = %s", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz"),
    ("spring.datasource.password=%s", "swordfish"),
    ('variable "db_password" {\n  default = "%s"\n}', "swordfish"),
    ("requirepass %s", "swordfish"),
    ("machine example.com login ada password %s", "swordfish"),
    ("//registry.example.com/:_authToken=%s", UUID),
    ("PrivateKey = %s", "yAnz5TF+lXXJte14tji3zlMNq+hd2rYUIgJBgB3fBmk="),
    ('private_key "%s";', RANDOM),
    # JSON and XML
    ('{"apiKey": "%s"}', "9f8a7b6c5d4e3f2a"),
    ('{"password":"%s","user":"ada"}', "swordfish"),
    ('"{\\"client_secret\\": \\"%s\\"}"', "9f8a7b6c5d4e3f2a"),
    ('{"name": "DB_PASSWORD", "value": "%s"}', "swordfish"),
    ('"auths": {"example.com": {"auth": "%s"}}', BASE64),
    ("<password>%s</password>", "swordfish"),
    ("<apiKey><![CDATA[%s]]></apiKey>", RANDOM),
    ('<add key="SmtpPassword" value="%s" />', "swordfish"),
    ('<string name="maps_api_key">%s</string>', RANDOM),
    ('<user name="ada" password="%s"/>', "swordfish"),
    ("<key>ApiKey</key>\n<string>%s</string>", RANDOM),
    # SQL, URLs and headers
    ("CREATE USER app WITH PASSWORD '%s';", "swordfish"),
    ("ALTER USER 'app'@'db' IDENTIFIED BY '%s';", "swordfish"),
    ("CREATE LOGIN app WITH PASSWORD = N'%s';", "swordfish"),
    ("Server=x;Pwd=%s;Port=1", "s3cr3t9x"),
    ("Server=x;User Id=ada;Password=%s;", "swordfish"),
    ("AccountName=shop;AccountKey=%s;EndpointSuffix=x", f"{KEY_LINE}=="),
    ("host=db user=app password=%s dbname=shop", "swordfish"),
    ("postgres://app:%s@db.example.com/shop", "p4ss@word"),
    ("redis://:%s@cache", "swordfish"),
    ("https://%s@git.example.com/shop.git", HEX),
    ("https://example.com/cb?access_token=%s&state=1", RANDOM),
    ("https://example.com/a.zip?sv=2024&sig=%s", f"{RANDOM}%2B{RANDOM}"),
    ("Authorization: Basic %s", "dXNlcjpzd29yZGZpc2g="),
    ("Cookie: theme=dark; sessionid=%s", HEX),
    # Code
    ("password = '%s'", "swordfish"),
    ("password = '%s'", "correct horse battery staple"),
    ('SECRET_KEY = "%s"', "django-insecure-8h#k2(p$w+z!x7@q&m4"),
    ('SECRET_KEY = b"%s"', RANDOM),
    ('api_key: str = "%s"', RANDOM),
    ('connect(user="ada", password="%s")', "swordfish"),
    ('os.environ["API_TOKEN"] = "%s"', RANDOM),
    ('os.getenv("DB_PASSWORD", "%s")', "swordfish"),
    ('requests.get(url, auth=("ada", "%s"))', "swordfish"),
    ("const apiKey =\n  '%s';", RANDOM * 2),
    ("const secret = process.env.JWT_SECRET || '%s';", "keyboardcat"),
    ("const token = `%s`;", RANDOM),
    ("auth: { user: 'ada', pass: '%s' }", "swordfish"),
    ('apiKey := "%s"', HEX),
    ('var dbPassword string = "%s"', "swordfish"),
    ('const API_KEY: &str = "%s";', RANDOM),
    ('dataSource.setPassword("%s");', "swordfish"),
    ('NSString *apiKey = @"%s";', RANDOM),
    ('char password[] = "%s";', "swordfish"),
    ('#define WIFI_PASSWORD "%s"', "swordfish"),
    ("define('DB_PASSWORD', '%s');", "swordfish"),
    ("'password' => '%s',", "swordfish"),
    ('if password == "%s":', "swordfish"),
    # Prose
    ("my password is %s ok", "Tr0ub4dor"),
    ("Changed the admin password to %s.", "Tr0ub4dor&3"),
    ("The password for the staging box is %s", "Winter2025!"),
    ("log in with password %s and look", "Tr0ub4dor"),
    ("the password is '%s'", "swordfish"),
    ("here is the api key: %s", "9f8a7b6c5d4e3f2a"),
    ("Set the API key to %s.", HEX),
    ("use this token %s please", RANDOM * 2),
    ("**Password:** `%s`", RANDOM),
    ("- Password: %s", "swordfish"),
    ("| Password | %s |", "Tr0ub4dor"),
    ("the card is %s, expiring soon", "4539 1488 0343 6467"),
    ("log in as admin / %s", "Tr0ub4dor"),
    ("log in with dana / %s", WEAK_PASSWORD),
    ("creds are dana:%s", WEAK_PASSWORD),
    ("sign in as dana@example.com using %s", PASSWORD),
    ("use %s as the password", WEAK_PASSWORD),
    ("pw %s works", WEAK_PASSWORD),
    ("the passphrase is %s", "purple-monkey-dishwasher"),
    ("the PIN is %s", "482913"),
    ("Password:\n%s", PASSWORD),
    ("the app password is %s.", "qzkx wvjm hpfd nbtr"),
    ("I typed %s and it opened", "Velvet#Otter31"),
    ("my key is %s, it gives 401", HEX),
    ("the request gives an error with the key %s", HEX),
    ("the staging key is %s", HEX[:16]),
    ("the server token is %s", UUID),
    ("it says 403 with %s as the key", HEX),
    ("licence key %s", "X7KQ2-9WZ4T-B3VJ8-M6RD5"),
    # Other languages
    ("Passwort: %s", WEAK_PASSWORD),
    ("le mot de passe est %s", WEAK_PASSWORD),
    ("la contraseña del servidor es %s", WEAK_PASSWORD),
    ("Пароль от базы: %s", WEAK_PASSWORD),
    ("密码：%s", WEAK_PASSWORD),
    ("パスワードは%sです", WEAK_PASSWORD),
    ("SENHA_BANCO=%s", WEAK_PASSWORD),
    ("mein Schlüssel lautet %s", HEX),
    # Clients, connections and calls
    ("sqlcmd -S db -U sa -P %s", "swordfish"),
    ("ldapsearch -x -D cn=admin -w %s", "swordfish"),
    ("htpasswd -b .htpasswd ada %s", "swordfish"),
    ("smbclient //nas/share -U 'ada%%%s'", "swordfish"),
    ("echo %s | sudo -S apt update", "swordfish"),
    ("anyclient -u ada -p %s", WEAK_PASSWORD),
    ("root:%s@tcp(db:3306)/shop", "swordfish"),
    ("jdbc:oracle:thin:scott/%s@db:1521/orcl", "swordfish"),
    ("HTTPS_PROXY=ada:%s@proxy:8080", WEAK_PASSWORD),
    ("db:5432:shop:app:%s", WEAK_PASSWORD),
    ("smtp.login('ada@example.com', '%s')", "swordfish"),
    ('DriverManager.getConnection(url, "app", "%s")', WEAK_PASSWORD),
    ('bcrypt.hash("%s", 10)', WEAK_PASSWORD),
    ("page.fill('#password', '%s')", WEAK_PASSWORD),
    # Random tokens, and hex where a hash does not stand
    ("they sent %s this morning", TOKEN),
    ("they sent %s this morning", TOKEN.lower()),
    ("they sent %s this morning", f"{RANDOM}/{RANDOM}+Zx="),
    ("they sent %s this morning", f"acme_live_{HEX}"),
    ("https://example.com/bot7123456789:%s/getMe", TOKEN),
    ("https://example.com/v2/%s", TOKEN),
    ("https://example.com/v3/%s", HEX),
    ("https://example.com/hooks/%s", UUID),
    ("MAILER=%s", HEX),
    # Lists
    ('MNEMONIC="%s"', PHRASE),
    ("restore the wallet with %s and check", PHRASE),
    ("| user | password |\n|---|---|\n| ada | %s |", WEAK_PASSWORD),
    ("user,password,team\nada,%s,sales2031", WEAK_PASSWORD),
    ("INSERT INTO users (name, password) VALUES ('ada', '%s');", WEAK_PASSWORD),
    # Keys
    ("-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----\nafter", f"{KEY_LINE}\nshort=="),
    ("-----BEGIN PRIVATE KEY-----\n%s\nand the paste ends", f"{KEY_LINE}\n{KEY_LINE}"),
    ("the rest of it:\n%s\n-----END PRIVATE KEY-----", f"{KEY_LINE}\n{KEY_LINE}"),
]

# Nothing tells these from ordinary words or code. They count in the rate that the manual gives.
MISSED_SECRETS = [
    ("the password is %s", "swordfish"),
    ("they sent %s this morning", HEX),
    ('connect("db", "ada", "%s")', "swordfish"),
    ("INSERT INTO users (name, password) VALUES ('ada', '%s');", "swordfish"),
    ("password = %s", "correctHorseBattery"),
]

ORDINARY = r"""
privateKey: Uint8Array;
token: OAuth2Token;
  password: string;
  password?: string
  secret: Buffer | null
  apiKey: ApiKey
  password: SecretStr
password: str = Field(min_length=8)
token: Optional[str] = None
    pub secret_key: Ed25519SecretKey,
    token: &'a str,
    key: [u8; 32],
	Password string `json:"password"`
	Token     *oauth2.Token
	InputTokens int64 `json:"input_tokens"`
private String password;
password VARCHAR(255) NOT NULL,
password = models.CharField(max_length=128)
password = request.form.password
password = request.json["password"]
self.password = password
self.token = value
this.apiKey = options.apiKey;
$password = $input;
token = self.tokens[position]
token = next(tokens)
secret_key = os.environ['SECRET_KEY']
const token = await getToken2(user)
const apiKey = process.env.OPENAI_API_KEY!;
token := r.Header.Get("Authorization")
token, err := auth.NewToken(ctx)
let password = std::env::var("DB_PASSWORD")?;
login(username=username, password=password)
        password=hashed,
        api_key=settings.api_key,
client = Client(token=token2, retries=3)
{ password: hashedPassword, email }
  accessToken: data.access_token,
  password: z.string().min(8),
  password: DataTypes.STRING,
password = None
PASSWORD = ""
TOKEN_URL = "https://example.com/oauth/token"
PASSWORD_FILE=/run/secrets/db_password
PASSWORD_MIN_LENGTH = 12
PASSWORD_RESET = "password_reset"
ACCESS_TOKEN_KEY = "access_token"
API_KEY_HEADER = "X-Api-Key"
token_type = "Bearer"
max_tokens = 100000000
tokenizer = "bert-base-uncased"
eos_token = "<|endoftext|>"
token = "number"
key = 'user-profile-42'
<li key={item.id}>
cache_key = "users:v2:a8f3k2"
primary_key=True
PUBLIC_KEY = "q7Lw2Zk9Xv4Tb8Nc"
secretName: shop-tls-2024
secretKeyRef:
  key: password
  id-token: write
  secrets: inherit
  token: ${{ secrets.GITHUB_TOKEN }}
  password: "{{ vault_db_password }}"
  password: !Ref DatabasePassword
password = var.db_password
credentials: 'include',
API_KEY=<YOUR_KEY>
API_KEY=your-api-key-here
API_KEY=sk-...
API_KEY=xxxxxxxxxxxx
DB_PASSWORD=changeme
DB_PASSWORD=
password=${DB_PASSWORD}
TOKEN=$GITHUB_TOKEN
TOKEN=$(gh auth token)
set PASSWORD=%DB_PASSWORD%
password: "********"
token: "test-token"
"password": "Password",
"password": "Enter your password"
passwordLabel = "Mot de passe"
errors.password = 'must be at least 8 characters'
<input type="password" name="password" />
<label for="password">Password</label>
fields = ["password", "email"]
form.get("password", "")
if token == expected_token_2:
if (token === 'abc123def456') {
if (typeof password === "string") {
print(f"password={password}")
log.Printf("token=%s", token)
UPDATE users SET password = $1 WHERE id = $2
UPDATE users SET password = :password
URL = "postgres://{user}:{password}@{host}"
url = 'https://example.com:{port}'
headers = {"Authorization": f"Bearer {token}"}
git@github.com:org/repo.git
ssh -i ~/.ssh/id_ed25519 box
docker login --password-stdin registry.example.com
Use the --password flag to give it
docker run -p 3306:3306 mysql
--- PASS: TestRounding2 (0.00s)
PASS src/cart.test.ts
PWD=/home/dev/shop
CONFIG_PATH=settings/prod
jwt.sign(payload, secret)
Author: dev2024 <dev@example.com>
the password is incorrect
Password: required for every account
Changed the password hashing to argon2id
Reset the password in auth2.py
The token is stored in localStorage
commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixes the token
the token 9fceb02d0ae598e95dc970b74767f19372d61af8 commit
task-management-dashboard-2024 and sk-learn-compatible-estimators
if line == "-----BEGIN PRIVATE KEY-----":
Wrap it in `<private>` tags, and go on
The card has id 4539148803436460
"jsonwebtoken": "^9.0.2",
"js-tokens": "^3.0.0 || ^4.0.0"
"generate-password": "latest"
FORGOT_PASSWORD = 'auth/forgotPassword'
CHANGE_PASSWORD = "changePassword"
UPDATE_PASSWORD_SUCCESS = '[Auth] Update Password Success'
password_reset_token: "users#reset"
Passwort: Bitte eingeben
"password": "Contraseña",
"password": "mot de passe",
密码：至少8位
Passwords are hashed with PBKDF2-HMAC-SHA256
the login page breaks on iPhone15 and Windows11
login failed for user svc_backup2
--- PASS: TestPostRPC_OnUnauthorizedRetryStill401CallsReject (0.00s)
kCVPixelFormatType_420YpCbCr8BiPlanarFullRange
ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
"integrity": "sha512-Hq4ZtW9kXb2RmV7c/Jp5LyN8dFs3GwK6uq7Lw2Zk9Xv4Tb8Nc+Q==",
example.com/ssh v0.3.8 h1:Hq4ZtW9kXb2RmV7cJp5LyN8dFs3GwK6uq7Lw2Zk9Xv4=
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHq4ZtW9kXb2RmV7c/Jp5LyN8dFs3GwK6uq7Lw2Zk9Xv ada@box
The key fingerprint is SHA256:Hq4ZtW9kXb2RmV7cJp5LyN8dFs3GwK6uq7Lw2Zk9Xv4
data:image/png;base64,Hq4ZtW9kXb2RmV7cJp5LyN8dFs3GwK6u
fonts/Hq4ZtW9kXb2RmV7cJp5LyN8d.woff2
toolu_01Hq4ZtW9kXb2RmV7cJp5LyN refunded ch_3Hq4ZtW9kXb2RmV7cJp5LyN8
run 01HQ3K5V8ZJ4X9M2N7P6R1T0WB failed
git push origin claude/fix-rates-01Hq4ZtW9kXb2RmV7cJp5LyN
the request id is Hq4ZtW9kXb2RmV7cJp5LyN8d
https://example.com/document/d/1Hq4ZtW9kXb2RmV7cJp5LyN8dFs3GwK6u/edit
https://api.example.com/v2/orders/9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c
the cache key is 9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c
ACCOUNT_ID=9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c
<li key="3b1f9c2e-7a4d-4e8b-9c6f-2d5a8e1b7c40">
ssh -p 2222 deploy@host1
mysql -u root -p shop
mkdir -p Release2024
echo "$PASS" | sudo -S ls
uses: actions/checkout@v4
db.connect("localhost", "utf8mb4")
=SUM(Sales2024!B2)
The seed data has users and orders for every shop that the tests use when they run
""".strip("\n").split("\n")

# These are redacted although they hold no secret. They count in the rate too.
MISTAKEN = [
    "password = entered",
    'token: "punctuation"',
    'password_column = "pw_hash"; password = "bcrypt"',
    "PBESv1SHA1And3KeyTripleDESCBC",
    "Welcome to Summit2025! See you there",
    "<!-- Hq4ZtW9kXb2RmV7cJp5Ly -->",
]
