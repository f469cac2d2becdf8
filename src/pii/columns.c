#include "pii/columns.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "detect/view.h"

enum {
    LONGEST_COLUMN_NAME = 96,
    LONGEST_CELL = 300,
    MOST_NAME_WORDS = 5,
};

// Lower case, without accents or separators. A column's name must end in one of `endings`.
static const struct {
    PiiType type;
    const char *endings;
} hints[] = {
    {PII_EMAIL, " correo correoelectronico courriel email emailaddress mailaddress "},
    {PII_IP, " ip ipaddr ipaddress ipv4 ipv6 remoteaddr remoteaddress "},
    {PII_TYPE_COUNT, " baseaddress bindaddress contractaddress hostaddress listenaddress macaddress"
                     " memoryaddress serveraddress startaddress walletaddress webaddress "},
    {PII_PHONE, " cellphone cellulare celular contactnumber fax faxnumber handynummer mobile"
                " mobileno mobilenumber movil msisdn phone phoneno phonenumber tel telefon telefone"
                " telefonnummer telefono telefoon telefoonnummer telephone telephonenumber telno "},
    {PII_CARD, " cardno cardnumber ccn ccnum ccnumber creditcard creditcardnumber debitcard"
               " kartennummer kreditkarte "},
    {PII_IBAN, " iban "},
    {PII_SSN, " socialsecurity socialsecurityno socialsecuritynumber ssn "},
    {PII_NATIONAL_ID, " aadhaar bsn codicefiscale cpf dni driverlicense driverslicense"
                      " drivinglicence nationalid nationalinsurancenumber nino passport passportno"
                      " passportnumber personnummer pesel steuerid taxid "},
    {PII_DATE_OF_BIRTH, " birthdate birthday born datadenascimento datadinascita datanascimento"
                        " datedenaissance datenaissance dateofbirth dob fechadenacimiento"
                        " fechanacimiento geboortedatum geburtsdatum geburtstag "},
    {PII_PERSON, " achternaam apellido apellidos authorname cardholder cardholdername clientname"
                 " cognome contactname contactperson customername efternamn employeename"
                 " familienname familyname firstname fname forename fornamn fullname givenname"
                 " holdername lastname lname maidenname middlename nachname nazwisko nombrecompleto"
                 " nomcomplet nomdefamille nomecompleto ownername patientname personname prenom"
                 " recipientname sobrenome studentname surname voornaam vorname "},
    {PII_ADDRESS, " addr address addressline adres adresse anschrift direccion domicilio endereco"
                  " indirizzo strasse street streetaddress "},
    {PII_SECRET, " accesstoken apikey apitoken authtoken contrasena kennwort motdepasse passphrase"
                 " passwd password passwordhash passwort privatekey pwd refreshtoken secret"
                 " secretkey senha wachtwoord "},
    {PII_LOCATION, " birthplace city ciudad country hometown placeofbirth stadt town ville "},
    {PII_ORGANISATION, " company companyname employer empresa firma organisation organization "},
};

typedef struct {
    char letters[LONGEST_COLUMN_NAME + 1];
    bool opens_word[LONGEST_COLUMN_NAME];
    size_t length;
} ColumnName;

static void read_name(const uint8_t *text, ColumnName *name)
{
    size_t length = strlen((const char *)text);
    for (size_t at = back_from(length, LONGEST_COLUMN_NAME); at < length; at++) {
        uint8_t before = at ? text[at - 1] : 0;
        if (!is_alnum(text[at]))
            continue;
        name->opens_word[name->length] =
            !is_alnum(before) || (is_lower(before) && is_upper(text[at]));
        name->letters[name->length++] = (char)as_lower(text[at]);
    }
}

// The letter takes two bytes, as "ss" does.
static uint8_t *spell_out_sharp_s(uint8_t *text)
{
    for (char *at = (char *)text; (at = strstr(at, "ß"));)
        at[0] = at[1] = 's';
    return text;
}

static PiiType hint_of(const ColumnName *name)
{
    View view = {.bytes = (const uint8_t *)name->letters, .length = name->length};
    size_t unnumbered = name->length - run_before(&view, name->length, is_digit, 2);
    for (size_t start = 0; start < unnumbered; start++) {
        if (!name->opens_word[start])
            continue;
        for (size_t i = 0; i < COUNT(hints); i++)
            if (is_listed(&view, start, name->length, hints[i].endings) ||
                is_listed(&view, start, unnumbered, hints[i].endings))
                return hints[i].type;
    }
    return PII_TYPE_COUNT;
}

static ColumnName plain_name(const char *name)
{
    uint8_t *plain = NULL;
    ColumnName column = {0};
    if (utf8proc_map((const uint8_t *)name, 0, &plain,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK) >= 0)
        read_name(spell_out_sharp_s(plain), &column);
    free(plain);
    return column;
}

PiiType pii_column_hint(const char *name)
{
    ColumnName column = plain_name(name);
    return hint_of(&column);
}

static bool is_named(const ColumnName *name, const char *names)
{
    View view = {.bytes = (const uint8_t *)name->letters, .length = name->length};
    return name->length && is_listed(&view, 0, name->length, names);
}

static bool has_name_ending(const ColumnName *name, const char *endings)
{
    View view = {.bytes = (const uint8_t *)name->letters, .length = name->length};
    for (size_t start = 0; start < name->length; start++)
        if (name->opens_word[start] && is_listed(&view, start, name->length, endings))
            return true;
    return false;
}

static PiiColumn lesser_column(const ColumnName *name)
{
    static const struct {
        PiiColumn column;
        const char *endings;
    } kinds[] = {
        {{PII_PERSON, CELLS_OF_PARTS},
         " namefamily namefirst namefull namegiven namelast namemiddle screenname username "},
        {{PII_DATE_OF_BIRTH, CELLS_OF_PARTS},
         " birthdateday birthdatemonth birthdateyear birthmonth birthyear dateofbirthday"
         " dateofbirthmonth dateofbirthyear dobday dobmonth dobyear yearofbirth "},
        {{PII_ADDRESS, CELLS_WITH_DIGITS},
         " addressnumber housenumber plz postalcode postcode postleitzahl zip zipcode "},
        {{PII_SECRET, CELLS_WITH_DIGITS}, " cardsecuritycode cvc cvc2 cvv cvv2 "},
        {{PII_IBAN, CELLS_WITH_DIGITS},
         " accountno accountnum accountnumber acctno bankaccount kontonummer "},
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (has_name_ending(name, kinds[i].endings))
            return kinds[i].column;
    return (PiiColumn){PII_TYPE_COUNT};
}

PiiColumn pii_column_named(const char *name)
{
    ColumnName whole = plain_name(name);
    PiiColumn column = lesser_column(&whole);
    if (column.type != PII_TYPE_COUNT)
        return column;
    PiiType type = hint_of(&whole);
    if (type != PII_TYPE_COUNT)
        return (PiiColumn){type, type == PII_IP ? CELLS_THAT_FIT : CELLS_PRESENT};
    const char *dot = strrchr(name, '.');
    ColumnName last = plain_name(dot ? dot + 1 : name);
    if (is_named(&last, " family first given last "))
        return (PiiColumn){PII_PERSON, CELLS_LIKE_NAMES};
    return is_named(&last, " name ") ? (PiiColumn){PII_PERSON, CELLS_LIKE_FULL_NAMES} : column;
}

typedef struct {
    size_t digits, letters, spaces, signs, others;
} Census;

static Census census_of(const View *view, size_t start, size_t end)
{
    Census census = {0};
    for (size_t at = start; at < end; at++) {
        uint8_t byte = view->bytes[at];
        census.digits += is_digit(byte);
        census.letters += is_letter(byte) || byte >= 0x80;
        census.spaces += byte == ' ';
        census.signs += byte == '@';
        census.others +=
            is_one_of(byte, "_=<>{}[]\\|$%") || (byte == '/' && peek(view, at + 1) == '/');
    }
    return census;
}

static bool can_be(PiiType type, Census cell)
{
    switch (type) {
    case PII_EMAIL:
        return cell.signs == 1 && cell.letters >= 3 && !cell.spaces;
    case PII_PHONE:
        return cell.digits >= 6 && cell.digits <= 20 && cell.letters <= 4;
    case PII_CARD:
        return cell.digits >= 12 && cell.digits <= 19 && !cell.letters;
    case PII_IBAN:
        return cell.digits >= 10 && cell.letters >= 2 && cell.digits + cell.letters <= 34;
    case PII_SSN:
        return cell.digits >= 7 && cell.digits <= 9 && !cell.letters;
    case PII_NATIONAL_ID:
        return cell.digits >= 5 && cell.digits + cell.letters <= 20;
    case PII_DATE_OF_BIRTH:
        return cell.digits >= 4 && cell.digits <= 24 && cell.letters <= 16;
    case PII_ADDRESS:
        return cell.letters >= 3 && !cell.others && !cell.signs && (cell.spaces || !cell.digits);
    case PII_SECRET:
        return cell.digits + cell.letters >= 3;
    case PII_IP:
    case PII_TYPE_COUNT:
        return false;
    default:
        return cell.letters >= 2 && !cell.digits && !cell.others && !cell.signs && cell.spaces < 8;
    }
}

// Two to four characters of Chinese, Japanese or Korean, which have no capitals to go by.
static bool is_east_asian_name(const View *view, size_t start, size_t end)
{
    size_t count = 0;
    for (size_t at = start; at < end; at += view->bytes[at] == ' ' ? 1 : 3) {
        if (view->bytes[at] != ' ' && (view->bytes[at] < 0xe4 || view->bytes[at] > 0xed))
            return false;
        count += view->bytes[at] != ' ';
    }
    return count >= 2 && count <= 4;
}

// Such a column may as well hold products, towns or months.
static bool looks_like_name(const Words *words, size_t fewest_words)
{
    size_t count = 0;
    for (const Word *word = words->first; word < words->end; word++, count++) {
        bool is_listed_name = has(word, GIVEN_NAME | SURNAME | PARTICLE | INITIAL);
        if (!has(word, LETTERS) || is_in_code(words, word) ||
            (!is_listed_name &&
             (has(word, PLACE | MONTH | LEGAL_FORM) || is_ordinary(words, word))))
            return false;
        if (word->gap == GAP_HYPHEN && fewest_words > 1)
            count--;
    }
    return count >= fewest_words && count <= MOST_NAME_WORDS;
}

static bool is_missing(PiiType type, const View *view, size_t start, size_t end)
{
    // Written as names are, these are names.
    if (type == PII_PERSON && is_upper(peek(view, start)) &&
        run_from(view, start + 1, is_lower, end - start) == end - start - 1 &&
        is_listed(view, start, end, " na nan nil no null "))
        return false;
    return is_listed(view, start, end,
                     " #n/a 0000-00-00 [redacted] anonymous false missing n/a na nan nil no none"
                     " null redacted tbd true undefined unknown yes \\n – — ");
}

static bool is_taken(PiiColumn column, const Words *words, const PiiSpan *span, Census cell)
{
    switch (column.cells) {
    case CELLS_PRESENT:
        return cell.digits + cell.letters >= (column.type == PII_PERSON && cell.letters ? 1 : 3);
    case CELLS_OF_PARTS:
        return cell.digits + cell.letters;
    case CELLS_WITH_DIGITS:
        return cell.digits >= 2;
    case CELLS_LIKE_FULL_NAMES:
    case CELLS_LIKE_NAMES:
        return can_be(PII_PERSON, cell) &&
               (is_east_asian_name(&words->view, span->start, span->end) ||
                looks_like_name(words, column.cells == CELLS_LIKE_NAMES ? 1 : 2));
    default:
        return false;
    }
}

bool fill_from_column(PiiColumn column, const Words *words, PiiSpan *span)
{
    const View *view = &words->view;
    size_t start = 0, end = view->length;
    while (start < end && is_one_of(view->bytes[start], " \t\r\n"))
        start++;
    while (end > start && is_one_of(view->bytes[end - 1], " \t\r\n"))
        end--;
    if (start == end || is_missing(column.type, view, start, end))
        return false;
    Census cell = census_of(view, start, end);
    bool fits = can_be(column.type, cell) && (end <= LONGEST_CELL || column.type == PII_SECRET);
    // A phone's pseudonym keeps its letters, which is right only for an extension.
    if (column.type == PII_PHONE && cell.letters && !strpbrk((const char *)view->bytes, "xX"))
        fits = false;
    *span = (PiiSpan){column.type, fits ? pii_type_name(column.type) : DETAIL_WHOLE_CELL, "column",
                      start, end};
    return (fits && column.cells <= CELLS_PRESENT) || is_taken(column, words, span, cell);
}
