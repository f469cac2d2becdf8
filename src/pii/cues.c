// Words that say what stands near them.
#include "pii/lexicon.h"

const WordList cue_lists[] = {
    {TITLE | ABBREVIATION, "dr dra mlle mme mr mrs ms mx prof rev sgt sr sra srta"},
    {TITLE,
     "dame dhr dona dott frau herr madame mademoiselle mevrouw mister monsieur senhor senhora "
     "senor senora signor signora"},
    {TITLE | COMMON,
     "aunt captain colonel doctor judge lady lieutenant lord madam miss officer president "
     "professor rabbi reverend senator sergeant sir uncle"},
    {ROLE | COMMON,
     "actor actress agent applicant artist assistant author baby boss boy boyfriend brother "
     "candidate ceo chairman child client coach colleague cousin customer dad daughter director "
     "driver employee father founder founders friend girl girlfriend grandfather grandma "
     "grandmother grandpa guest husband journalist kid lawyer manager mom mother mum neighbor "
     "neighbour nephew niece nurse owner partner passenger patient player poet reporter singer "
     "sister son spouse student teacher tenant wife witness writer"},
    {PARTICLE,
     "al bin bint da dal das de dei del della den der des di do dos du el ibn la las le les los "
     "ten ter van von zu"},
    // Right before a name, or with "is" between.
    {INTRODUCES,
     "call_me called_me calls_me christened family_name first_name full_name given_name her_name "
     "his_name ich_heisse last_name llamo m_appelle maiden_name mein_name middle_name my_name "
     "named_her named_him nickname s_name surname your_name"},
    // Often before a name, but before much else too.
    {MAY_INTRODUCE,
     "according_to ask asked attn by cc cheers congratulations contact dear greetings hello hey "
     "hi i_am i_m invite invited married meet met name named regards replied said says signed "
     "sincerely speak_to spoke_to starring talk_to talked_to tell thank_you thanks this_is told "
     "with wrote"},
    {PERSON_VERB,
     "agreed answered argued asked asks began believes born came complained cried died explained "
     "felt gave graduated grew knew laughed left likes listened lived lives loved loves married "
     "met moved phoned replied resides retired s said sang says shouted smiled spent spoke "
     "studied talked thinks thought told took visited walked wanted went whispered who whom "
     "wrote"},
    {ADDRESS_CUE,
     "address addresses adres adresse anschrift deliver_to delivered_to delivery_to direccion "
     "endereco indirizzo live_at live_on lived_at lived_on lives_at lives_on living_at "
     "located_at located_on mail_to mailed_to moved_to resides_at residing_at send_to sent_to "
     "ship_to shipped_to"},
    {CORNER, "corner_of intersection_of junction_of"},
    {PLACE_CUE,
     "arrived_at back_to city_of flew_to flight_to fly_to flying_to from go_to going_to hometown "
     "in move_to moved_to moving_to near returned_to town_of travel_to traveled_to traveling_to "
     "travelled_to travelling_to trip_to village_of visit visited visiting went_to"},
    {PREPOSITION_OF_PLACE, "along at from in near off on onto to"},
    {LEGAL_FORM,
     "bv co corp corporation gmbh inc incorporated llc llp ltd ltda oyj plc pty sarl srl"},
    {COMPANY_WORD,
     "ag agency airlines analytics associates bank capital college communications company "
     "consulting enterprises financial foundation group holdings hospital industries institute "
     "insurance international investments laboratories labs limited media motors networks "
     "partners pharmaceuticals services solutions systems technologies technology university "
     "ventures"},
    {EMPLOYER_CUE,
     "ceo_of director_of employed_at employed_by employee_of employer founder_of hired_by "
     "intern_at job_at joined manager_at work_at work_for worked_at worked_for working_at "
     "working_for works_at works_for"},
    {MONTH,
     "abril agosto aout apr april aug august avril dec december decembre dezember diciembre "
     "enero feb febrero februar february fevrier jan januar january janvier juillet juin jul "
     "juli july jun june juni junio mai mar march mars marz marzo may mayo nov november novembre "
     "noviembre oct october octobre octubre oktober sep sept september septembre septiembre"},
    {BIRTH_CUE,
     "birth birthdate birthday born dob geb geboortedatum geboren geburtsdatum nacida nacido "
     "nacimiento naissance nascimento nascita ne_le nee_le o_b"},
    {PHONE_CUE,
     "answer answering call called calling calls cell cellphone celular contact dial dialed "
     "dialled fax handy helpline her_number his_number hotline landline message messages mob "
     "mobil mobile movil my_number new_number our_number ph phone phoned phones reach reachable "
     "reached ring sms tel telefon telefone telefono telefoon telephone text texted texts "
     "their_number this_number tlf voicemail whatsapp your_number"},
    {PHONE_LABEL, "desk direct home m main office p t work"},
    {CARD_CUE,
     "amex card cards carte cc ccn charged credit debit jcb karte kreditkarte maestro mastercard "
     "payment tarjeta unionpay visa"},
    {DOCUMENT_CUE,
     "driver_licence driver_license drivers_licence drivers_license driving_licence "
     "driving_license id_card identity_card national_id pasaporte passeport passport reisepass "
     "s_licence s_license"},
    {PASSWORD_CUE, "contrasena kennwort passcode passphrase passwd password passwort pwd"},
    {SCHEME_CUE, "authorization bearer"},
    // Before numbers that are nobody's telephone.
    {SERIAL_CUE,
     "account amount balance barcode booking case checksum code confirmation doi ean error hash "
     "id imei invoice isbn issn item model order part patent pid policy price receipt ref "
     "reference serial sku ticket timestamp total tracking transaction"},
    {VERSION_CUE,
     "build chapter clause firmware kernel oid paragraph patch release rev revision section "
     "update upgrade upgraded v ver version versions"},
    {PRONOUN, "he her him his i me my she you your"},
    {AUXILIARY, "can could did does had has is just was will would"},
    {POSTCODE_CUE,
     "cep code_postal codigo_postal plz post_code postal_code postcode postleitzahl zip zip_code "
     "zipcode"},
    {0},
};
