import pytest

from compactkit.masking import MASK, masked

FILL = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
ANY_PASSWORD = r"""
use redis-cli -h cache -a {}
ssh with sshpass -p {} ssh -p 2222 root@box
sshpass -p'{}' scp a b
mysql -u root -p{} shop
mongosh -u admin -p {} --host db
docker login -u ci -p {} registry.example.com
sqlcmd -S db -U sa -P {}
ldapsearch -x -D cn=admin -w {}
unzip -P {} a.zip
7z x -p{} a.7z
curl -su admin:{} localhost
http -a admin:{} :8000
smbclient //nas/x -U bob%{}
deploy --db-password {} --force
deploy --password={}
keytool -list -storepass {}
openssl pkcs12 -passin pass:{}
htpasswd -bc .htpasswd bob {}
sqlplus scott/{}@orcl
echo {} | sudo -S reboot
CREATE USER a IDENTIFIED BY '{}';
ALTER ROLE a WITH PASSWORD '{}';
machine example.com login bob password {}
PGPASSWORD={} psql
export DB_PASS={}
MYSQL_PWD={} mysql
REDISCLI_AUTH={} redis-cli
SSHPASS={} sshpass -e ssh box
ENV DB_PASSWORD {}
xfreerdp /u:bob /p:{} /v:host
useradd -p {} bob
snmpwalk -v3 -A {} host
sudo -S reboot <<< {}
requests.get(url, auth=("bob", "{}"))
p/w: {}
$env:DB_PASSWORD = "{}"
POSTGRES_PASSWORD: {}
password = {}
Server=db;Uid=sa;Pwd={}
redis://:{}@cache:6379
root:{}@tcp(db:3306)/shop
Authorization: Bearer {}
X-Api-Key: {}
the db password is {}
The password for the staging database is {}, so use that.
the password's {}
pw: {}
user: bob, pass: {}
**Password:** `{}`
the wifi password is "{}" at the office
log in with password {}
user admin and password {}.
I changed the password to {}
use {} as the admin password
das Passwort ist {}
Das Kennwort für die Datenbank lautet {}.
la contraseña de la base de datos es {}
le mot de passe est {}
mot de passe : {}
a senha é {}
la password è {}
het wachtwoord is {}
hasło: {}
пароль от базы: {}
пароль — {}
数据库密码是{}，不要改
パスワードは{}です
비밀번호는 {}입니다
""".strip().splitlines()
MIXED_PASSWORD = r"""
the password {} works on staging
the password is {} until Monday
log in as admin / {}
passwd root {}
net use Z: \\nas\share {} /user:bob
net use \\nas\share /user:bob {}
net user bob {} /add
smbclient //nas/x -U bob {}
user bob pass {}
the wifi key is {}
the keystore is unlocked with {}
the password changed, it's now {}
the test login is qa@example.com / {}
creds: admin:{}
sign in as admin with {}
{} is the root password
the password for the staging database that Ana set up yesterday is {}
the password of the box that we rent in Frankfurt: {}
the API key for the billing service that Ana set up is {}
the staging login is admin and {}
the credentials for the dashboard are ana@example.com, {}
ourtool -u admin -p {}
войди с паролем {}
""".strip().splitlines()
ORDINARY = r"""
never log the password
Never log the password or the token.
mkdir -p build && ssh -p 2222 box && cp -a src dist
sshpass -e ssh -p 2222 box
docker run -u 1000 -p 8080:80 app
journalctl -u nginx -p err
docker run mysql -p 3306:3306
start mysql and run find . -print
mysql -u root -p shop -P 3306
redis-cli -p 6380 -a $REDIS_PASSWORD
docker login --password-stdin -u ci
psql --no-password shop
never pass --password on the command line
the --token flag is required
the password is wrong
The password is required.
the password is stored in 1Password
the password is in .env
the password is hashed with argon2id
the password is bcrypt-hashed
the password is case-sensitive
the password is too short
the password must be 12 characters long
the password should be at least 8 characters
the password is $DB_PASSWORD
the password is in `DB_PASSWORD`
password: <your password>
password: str
password = request.form["password"]
PASSWORD=${DB_PASSWORD}
fix the password reset flow
sign in with password authentication
always use a password manager
Use bcrypt for the password hash.
ask me for the password first
change the password field
das Passwort ist falsch
la contraseña es incorrecta
le mot de passe est obligatoire
пароль: неверный
密码是必填的
--- PASS: TestLogin2 (0.01s)
the first pass is slow
run pwd and then ls
pin: staging only
pin: node18 only
log in at http://localhost:3000/login
the login page is in src/login2.tsx
git@github.com:org/repo.git and http://localhost:3000/@vite/client
""".strip().splitlines()


@pytest.mark.parametrize("template", ANY_PASSWORD)
def test_a_password_is_masked_even_if_it_is_a_plain_word(template):
    for password in ("correcthorse", "Hunter2Hunter2", "s3cr3t_pw"):
        assert password not in masked(template.format(password))


@pytest.mark.parametrize("template", MIXED_PASSWORD)
def test_a_password_with_digits_needs_less_of_a_label(template):
    for password in ("hunter2x", "P@ssw0rd!x"):
        assert masked(template.format(password)) == template.format(MASK)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sshpass -p hunter2x ssh -p 2222 box", "sshpass -p [masked] ssh -p 2222 box"),
        ("the passphrase is correct horse battery staple.", "the passphrase is [masked]."),
        ('the password is "don\'t tell"', 'the password is "[masked]"'),
        ("the password is $ecr3tPass", "the password is [masked]"),
        ("api key: qwertyuiopasdfghjkl", "api key: [masked]"),
        ("here's my password\nKite01x-Zb7", "here's my password\n[masked]"),
        ("the password follows\r\n\r\n`Kite01x`\r\nthanks", "the password follows\r\n\r\n`[masked]`\r\nthanks"),
        ("İİİİİİİİİİ api_key=Kite01x", "İİİİİİİİİİ api_key=[masked]"),
        ("the PIN is 4821", "the PIN is [masked]"),
        ("DB_PASSWORD=my.pass make", "DB_PASSWORD=[masked] make"),
        ("postgres://app:a/b#c@db/app", "postgres://app:[masked]@db/app"),
    ],
)
def test_only_the_secret_is_masked(text, expected):
    assert masked(text) == expected
    assert masked(expected) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_talk_of_passwords_and_other_flags_are_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "template",
    [
        *(
            prefix + "{}"
            for prefix in ("sk-proj-", "ghp_", "github_pat_", "xoxb-", "AIza", "npm_", "hf_", "sk_live_", "")
        ),
        *("Authorization: Bearer {:.20}", "export MY_API_KEY={:.12}", '"password": "{:.6} x"', "the password is {:.9}"),
        *(
            "postgres://app:{:.8}@db/app",
            "?access_token={:.9}&a=1",
            "eyJ{0:.9}.{0:.9}.{0:.9}",
            "aws_secret_access_key = {}/+",
        ),
        *("curl -u admin:{:.9} localhost", "mysql -u root -p{:.9}", "Cookie: sid={:.12}", "?sig={:.20}&a=1"),
        *(
            "<password>{:.9}</password>",
            "密码是 {:.9}",
            "**API key:** {:.12}",
            "token:\n  {:.12}",
            "https://{:.24}@host",
        ),
        *("hvs.{:.24}", "{0:.18}/{0:.21}", "{0:.15}-{0:.12}_{0:.14}", "one\\nghp_{:.20}"),
        "-----BEGIN RSA PRIVATE KEY-----\n{:.9}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_what_looks_like_a_secret_is_masked(template):
    assert FILL[:6] not in masked(f"see {template.format(FILL)} here")


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b in task-runner-with-a-long-name",
        "session 4eb2eda3-cd36-46a7-9e11-3379acd2f93a",
        "the token is expired, so the password: field stays empty; max_tokens=200000",
        "API_KEY=$API_KEY and token = read_token(path)",
        'sort key: created_at_v2, cache_key=user_profile, "token": "string", token = tokens[0]',
        "the secret is base64-encoded, in pk_customer_orders_2024_id",
        "getUserById2FromV3ApiWithOAuth2AndS3Bucket in src/Components/V2/Http2Client/S3Upload4Test",
        "AbstractSingletonProxyFactoryBeanImplementation2 at https://example.com:8080/a",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "run passwd root to change it",
        "compare /etc/passwd with host01a",
        r"net use Z: \\nas\share /persistent:yes",
        "it asked “What is the database password?”",
        "the password is in the vault, and the host is db01x",
        "reset the password\nPORT=3000",
        "the password form is broken. The version is node18",
        "the password is per-user",
        "the password is lowercase",
    ],
)
def test_a_command_or_a_sentence_that_gives_no_password_is_left_alone(text):
    assert masked(text) == text
