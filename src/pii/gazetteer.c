// Words of addresses, and well-known places.
#include "pii/lexicon.h"

const WordList place_lists[] = {
    {STREET_LAST, "avenue boulevard crescent highway lane parkway road street terrace turnpike"},
    {STREET_LAST | ABBREVIATION, "ave blvd hwy ln pkwy rd st"},
    {MAYBE_STREET,
     "alley arcade bend bridge broadway bypass causeway circle circus close court cove creek "
     "crossing dr drive embankment esplanade estate expressway freeway garden gardens gate green "
     "grove harbor heights hill hills hollow junction landing loop manor meadow meadows mews "
     "parade park pass path pike place plaza point promenade quay ridge rise row run square "
     "trail vale valley view village walk way wharf"},
    {MAYBE_STREET | ABBREVIATION, "cir cres ct pl sq"},
    {STREET_FIRST,
     "alameda allee avenida avenue boulevard calle camino carrer carrera carretera chaussee "
     "chemin corso estrada impasse jalan largo paseo piazza piazzale place plaza praca quai "
     "rodovia route rua rue strada travessa ulica ulitsa via viale vicolo"},
    {STREET_FIRST | ABBREVIATION, "av avda bd jl ul"},
    {STREET_BEFORE_NUMBER,
     "alle allee caddesi cesta damm gade gasse gata gatan gate gracht iela kade kapu korut laan "
     "namesti plass platz plein ring sokak straat strase strasse tee ter terrasse trg ulica "
     "ulice ut utca utja vag vagen vei veien vej weg"},
    {STREET_BEFORE_NUMBER | ABBREVIATION, "cad krt rkp sok str u"},
    {UNIT, "apartment appartement building flat floor piso room suite unit wohnung"},
    {UNIT | ABBREVIATION, "apt apto bldg ste"},
    {POST_BOX,
     "apartado apo_aa apo_ae apo_ap caixa_postal casella_postale dpo_aa dpo_ae dpo_ap fpo_aa "
     "fpo_ae fpo_ap o_box p_o po_box pobox postboks postbox postbus postfach private_bag psc"},
    // Countries and regions.
    {PLACE,
     "afghanistan africa albania algeria america andorra angola antarctica argentina armenia "
     "asia australia austria azerbaijan bahamas bahrain bangladesh barbados belarus belgium "
     "belize benin bhutan bolivia bosnia botswana brasil brazil britain brunei bulgaria "
     "burkina_faso burundi cambodia cameroon canada chile china colombia congo costa_rica "
     "croatia cuba cyprus czech_republic czechia denmark deutschland djibouti dominican_republic "
     "ecuador egypt el_salvador england eritrea espana estonia ethiopia europe fiji finland "
     "france gabon gambia georgia germany ghana great_britain greece greenland guatemala guinea "
     "guyana haiti holland honduras hong_kong hungary iceland india indonesia iran iraq ireland "
     "israel italia italy jamaica japan jordan kazakhstan kenya korea kosovo kuwait kyrgyzstan "
     "laos latvia lebanon lesotho liberia libya liechtenstein lithuania luxembourg macedonia "
     "madagascar malawi malaysia maldives mali malta mauritania mauritius mexico moldova monaco "
     "mongolia montenegro morocco mozambique myanmar namibia nepal netherlands new_zealand "
     "nicaragua niger nigeria north_korea norway oman pakistan palestine panama paraguay peru "
     "philippines poland portugal puerto_rico qatar romania russia rwanda saudi_arabia scotland "
     "senegal serbia sierra_leone singapore slovakia slovenia somalia south_africa south_korea "
     "spain sri_lanka sudan suriname sweden switzerland syria taiwan tajikistan tanzania "
     "thailand togo trinidad tunisia turkey turkmenistan uganda uk ukraine united_kingdom "
     "united_states uruguay usa uzbekistan venezuela vietnam wales yemen zambia zimbabwe"},
    // States and provinces.
    {PLACE,
     "alabama alaska alberta arizona arkansas bavaria british_columbia california catalonia "
     "colorado connecticut delaware florida hawaii idaho illinois indiana iowa kansas kentucky "
     "louisiana maine manitoba maryland massachusetts michigan minnesota mississippi missouri "
     "montana nebraska nevada new_hampshire new_jersey new_mexico new_york north_carolina "
     "north_dakota nova_scotia ohio oklahoma ontario oregon pennsylvania quebec queensland "
     "rhode_island saskatchewan south_carolina south_dakota tasmania tennessee texas utah "
     "vermont virginia washington west_virginia wisconsin wyoming"},
    // Cities.
    {PLACE,
     "abu_dhabi accra adelaide amsterdam ankara antwerp athens atlanta auckland austin baghdad "
     "baltimore bangalore bangkok barcelona beijing beirut belfast belgrade bergen berkeley "
     "berlin bern birmingham bogota bologna bordeaux boston bratislava brisbane bristol brno "
     "brooklyn brussels bucharest budapest buenos_aires cairo calgary cambridge cape_town "
     "cardiff casablanca chennai chicago cleveland cologne copenhagen dallas delhi denver "
     "detroit dhaka dubai dublin edinburgh florence frankfurt geneva glasgow gothenburg hamburg "
     "hanoi havana helsinki houston istanbul jakarta jerusalem johannesburg karachi kiev krakow "
     "kuala_lumpur kyiv kyoto lagos las_vegas leeds lima lisbon liverpool ljubljana london "
     "los_angeles lyon madrid manchester manhattan manila marseille melbourne miami milan milano "
     "minneapolis montevideo montreal moscow mumbai munchen munich nairobi naples nashville "
     "new_orleans nicosia osaka oslo ottawa oxford palo_alto paris perth philadelphia pittsburgh "
     "portland porto prague praha reykjavik riga riyadh roma rome rotterdam san_antonio "
     "san_diego san_francisco san_jose santa_clara santiago sao_paulo seattle seoul seville "
     "shanghai stockholm stuttgart sydney taipei tallinn tehran tel_aviv tokyo toronto tunis "
     "turin utrecht valencia vancouver venice vienna vilnius warsaw warszawa wellington wien "
     "zagreb zurich"},
    {0},
};
