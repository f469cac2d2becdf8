#include "pii/columns.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "detect/view.h"

enum {
    LONGEST_COLUMN_NAME = 96,
    LONGEST_CELL = 300,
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

PiiType pii_column_hint(const char *name)
{
    uint8_t *plain = NULL;
    ColumnName column = {0};
    if (utf8proc_map((const uint8_t *)name, 0, &plain,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK) >= 0)
        read_name(spell_out_sharp_s(plain), &column);
    free(plain);
    return hint_of(&column);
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
        return cell.digits >= 5 && cell.digits <= 24 && cell.letters <= 16;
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

bool fill_from_column(PiiType hint, const char *text, size_t length, PiiSpan *span)
{
    if (hint == PII_TYPE_COUNT || (length > LONGEST_CELL && hint != PII_SECRET))
        return false;
    View view = {.bytes = (const uint8_t *)text, .length = length};
    size_t start = 0;
    while (start < length && is_one_of(text[start], " \t\r\n"))
        start++;
    while (length > start && is_one_of(text[length - 1], " \t\r\n"))
        length--;
    *span = (PiiSpan){hint, pii_type_name(hint), "column", start, length};
    return can_be(hint, census_of(&view, start, length)) &&
           !is_listed(&view, start, length,
                      " 0000-00-00 [redacted] anonymous false missing n/a na nan nil no none null"
                      " redacted tbd true undefined unknown yes ");
}
