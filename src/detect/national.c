// Finds national ids. A layout that other numbers share counts only after a word that names it.
#include "detect/checksums.h"
#include "detect/numbers.h"
#include "detect/search.h"

typedef struct {
    FindingKind kind;
    const char *detail;
    bool (*is_valid)(const char *text);
    const char *distinct_layout; // either may be NULL
    const char *common_layout;
    const char *labels;
} Scheme;

static const Scheme schemes[] = {
    {FINDING_SSN, "us ssn", is_valid_ssn, "999-99-9999", "999?99?9999",
     "ssn|social security|soc sec|my social|your social|his social|her social|their social"},
    {FINDING_NATIONAL_ID, "uk nino", is_valid_nino, "AA_99_99_99_A", "AA?99?99?99?A",
     "nino|national insurance|ni number|ni no"},
    {FINDING_NATIONAL_ID, "spanish dni", is_valid_dni, NULL, "99?999?999?A",
     "dni|d n i|nif|documento"},
    {FINDING_NATIONAL_ID, "spanish nie", is_valid_nie, "A9999999A", "A?9999999?A", "nie|nif|dni"},
    {FINDING_NATIONAL_ID, "italian codice fiscale", is_valid_codice_fiscale, "AAAAAA99A99AXXXA",
     NULL, NULL},
    {FINDING_NATIONAL_ID, "french nir", is_valid_nir, "9_99_99_9X_999_999_99",
     "9?99?99?9X?999?999?99",
     "nir|insee|secu|sécu|securite sociale|sécurité sociale|social security|carte vitale"},
    {FINDING_NATIONAL_ID, "dutch bsn", is_valid_bsn, NULL, "999?9?99?999",
     "bsn|burgerservicenummer|sofinummer|citizen service"},
    {FINDING_NATIONAL_ID, "brazilian cpf", is_valid_cpf, "999.999.999-99", "999?999?999?99", "cpf"},
    {FINDING_NATIONAL_ID, "canadian sin", is_valid_sin, NULL, "999?999?999",
     "sin|social insurance|assurance sociale"},
    {FINDING_NATIONAL_ID, "indian aadhaar", is_valid_aadhaar, NULL, "9999?9999?9999",
     "aadhaar|aadhar|uidai|आधार"},
    {FINDING_NATIONAL_ID, "chinese resident id", is_valid_resident_id, "99999999999999999X", NULL,
     NULL},
    {FINDING_NATIONAL_ID, "polish pesel", is_valid_pesel, NULL, "99999999999", "pesel"},
    {FINDING_NATIONAL_ID, "german tax id", is_valid_steuer_id, NULL, "99?999?999?999",
     "steuer id|steuer identifikationsnummer|identifikationsnummer|id nr|tax id|tin"},
};

static bool read_valid(const View *view, size_t at, const Scheme *scheme, const char *layout,
                       Number *number)
{
    return layout && (*layout == '9') == is_digit(view->bytes[at]) &&
           read_number_as(view, at, layout, number) && scheme->is_valid(number->text);
}

void find_national_id_at(const View *view, size_t at)
{
    for (const Scheme *scheme = schemes; scheme < schemes + COUNT(schemes); scheme++) {
        Number number;
        if (!wants(view, scheme->kind))
            continue;
        if (read_valid(view, at, scheme, scheme->distinct_layout, &number) ||
            (read_valid(view, at, scheme, scheme->common_layout, &number) &&
             is_labelled(view, at, scheme->labels)))
            report_match(
                view, (Match){scheme->kind, scheme->detail, at, number.end, number.plus_for_space});
    }
}
